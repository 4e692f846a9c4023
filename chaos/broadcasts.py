"""The broadcasts that are posted during each fault. Each one's key is also its text."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

from chaos.producer import Producer
from chaos.traffic import Notification, Traffic

LIST = "followers"
# From chunks at each priority, and as rows that a digest holds.
CHANNELS = {"comment": ("push",), "letter": ("email",), "thread": ("push", "email")}
FEWEST, MOST = 60, 1000  # members; between them, a tenth of the people


class Broadcasts:
    def __init__(self, producer: Producer, traffic: Traffic) -> None:
        self._producer, self._numbers = producer, count(1)
        self.members = traffic.people[: min(max(FEWEST, len(traffic.people) // 10), MOST)]
        self.posted: list[list[Notification]] = []

    def fill_list(self) -> None:
        user_ids = [str(user.number) for user in self.members]
        self._producer.insist(f"lists/{LIST}/members", {"user_ids": user_ids})

    def post(self, type: str, members: int | None = None) -> None:
        """To the list, or to its first members by id. Twice, as after a lost answer."""
        key = f"broadcast-{next(self._numbers)}"
        actor, *others = chosen = self.members[:members]
        audience = {"user_ids": [user.number for user in chosen]} if members else {"list": LIST}
        body = {"type": type, "idempotency_key": key, "data": {"key": key}, "actor": actor.number}
        for _ in range(2):
            self._producer.insist("broadcasts", body | audience)
        self.posted.append([Notification(key, type, user, CHANNELS[type]) for user in others])

    @contextmanager
    def posting(self) -> Iterator[None]:
        """One of each type, in the background. Leaving waits for the last."""

        def post_each() -> None:
            self.post("comment")
            self.post("letter", FEWEST // 6)
            self.post("thread", FEWEST // 6)

        with ThreadPoolExecutor(1) as thread:
            posted = thread.submit(post_each)
            yield
            posted.result()

    def notifications(self) -> Iterator[Notification]:
        return (notification for broadcast in self.posted for notification in broadcast)
