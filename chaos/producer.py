"""A careful producer: it repeats a call under the same keys until it gets an answer."""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from http.client import HTTPConnection, HTTPException
from threading import Event
from urllib.parse import urlsplit

from chaos.traffic import Notification, User

THREADS = 4
TIMEOUT = 15.0
PAUSE = 0.2
GIVE_UP_AFTER = 180.0
NO_ANSWER, NO_LISTENER = 0, 1  # in place of a status


class Broken(Exception):
    """The run cannot go on."""


@dataclass(frozen=True, slots=True)
class Answer:
    asked_at: float
    seconds: float
    status: int
    body: bytes
    unheard: float = 0  # seconds of earlier tries when no web process was listening


class Producer:
    def __init__(self, url: str, api_key: str) -> None:
        self._host = urlsplit(url).netloc
        self._headers = {"Authorization": f"Bearer {api_key}", "Content-Type": "application/json"}
        self.answers: list[Answer] = []
        self.accepted: dict[Notification, float] = {}  # with the time at which it was first posted
        self.problems: list[str] = []
        self.give_up = Event()
        self._ids: dict[str, str] = {}

    def register(self, users: Sequence[User]) -> None:
        for start in range(0, len(users), 500):
            batch = [user.body() for user in users[start : start + 500]]
            results = json.loads(self.insist("users/batch", {"users": batch}).body)["results"]
            if refused := [result for result in results if result["status"] != 200]:
                raise Broken(f"A user was refused: {refused[0]}")

    def post(self, call: Sequence[Notification]) -> Answer:
        posted_at = time.time()
        bodies = [notification.body() for notification in call]
        if len(call) == 1:
            answer = self.insist("notifications", bodies[0])
            results = [json.loads(answer.body)]
        else:
            answer = self.insist("notifications/batch", {"notifications": bodies})
            results = json.loads(answer.body)["results"]
        for notification, result in zip(call, results, strict=True):
            if "id" not in result:
                raise Broken(f"{notification.key} was refused: {result}")
            self.accepted.setdefault(notification, posted_at)
            if self._ids.setdefault(notification.key, result["id"]) != result["id"]:
                self.problems.append(f"A repeat of {notification.key} got another id.")
        return answer

    @contextmanager
    def posting(self, calls: Sequence[Sequence[Notification]], seconds: float) -> Iterator[None]:
        """Spread the calls over this time, in the background. Leaving waits for the last."""
        began = time.monotonic()

        def post_in_turn(position: int) -> None:
            time.sleep(max(0, began + seconds * position / len(calls) - time.monotonic()))
            self.post(calls[position])

        pool = ThreadPoolExecutor(THREADS)
        try:
            posted = pool.map(post_in_turn, range(len(calls)))
            yield
            list(posted)
        finally:
            pool.shutdown(cancel_futures=True)

    def ask(self, path: str, body: object) -> Answer:
        """Make one request, with no retry."""
        asked_at = time.time()
        try:
            with closing(HTTPConnection(self._host, timeout=TIMEOUT)) as connection:
                connection.request("POST", f"/api/v1/{path}", json.dumps(body), self._headers)
                response = connection.getresponse()
                status, content = response.status, response.read()
        except ConnectionError:
            status, content = NO_LISTENER, b""
        except (OSError, HTTPException):
            status, content = NO_ANSWER, b""
        answer = Answer(asked_at, time.time() - asked_at, status, content)
        self.answers.append(answer)
        return answer

    def insist(self, path: str, body: object) -> Answer:
        deadline, unheard = time.monotonic() + GIVE_UP_AFTER, 0.0
        while (answer := self.ask(path, body)).status not in (200, 202):
            if 400 <= answer.status < 500:
                raise Broken(f"The API answered {answer.status}: {answer.body[:300]!r}")
            if answer.status not in (NO_ANSWER, NO_LISTENER, 503):
                self.problems.append(f"The API answered {answer.status}.")
            if self.give_up.wait(PAUSE) or time.monotonic() > deadline:
                raise Broken(f"The API accepted nothing for {GIVE_UP_AFTER:.0f} s.")
            unheard += PAUSE * (answer.status == NO_LISTENER)
        return replace(answer, unheard=unheard)
