"""The runs that are started during each fault. Each one's key is also the text of its steps."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count

from chaos.producer import Broken, Producer
from chaos.traffic import Notification, Traffic

NAME = "drip"
STEPS = {"flyer": "push", "letter": "email", "text": "sms"}  # as in catalog.yaml
AT_A_TIME = 20
STOPPED = 4  # of those; their stops arrive first, so nothing of them may be sent


class Sequences:
    def __init__(self, producer: Producer, traffic: Traffic) -> None:
        self._producer, self._people, self._numbers = producer, traffic.people, count(1)
        self.started = 0
        self.notifications: list[Notification] = []

    def start(self) -> None:
        """The starts are posted twice, as after a lost answer."""
        numbers = [next(self._numbers) for _ in range(AT_A_TIME)]
        now = datetime.now(UTC)
        self._post("bought", numbers[:STOPPED], now)
        for _ in range(2):
            self._post("left", numbers, now - timedelta(seconds=1))
        self.started += len(numbers)
        self.notifications += [
            Notification(
                f"run-{number}", type, self._people[number % len(self._people)], (channel,)
            )
            for number in numbers[STOPPED:]
            for type, channel in STEPS.items()
        ]

    @contextmanager
    def starting(self) -> Iterator[None]:
        """In the background. Leaving waits until they are accepted."""
        with ThreadPoolExecutor(1) as thread:
            started = thread.submit(self.start)
            yield
            started.result()

    def _post(self, name: str, numbers: list[int], at: datetime) -> None:
        events = [
            {
                "name": name,
                "user_id": self._people[number % len(self._people)].number,
                "idempotency_key": f"{name}-{number}",
                "data": {"key": f"run-{number}"},
                "occurred_at": at.isoformat(),
            }
            for number in numbers
        ]
        answer = self._producer.insist("events/batch", {"events": events})
        if refused := [each for each in json.loads(answer.body)["results"] if "id" not in each]:
            raise Broken(f"An event was refused: {refused[0]}")
