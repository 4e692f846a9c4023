"""Who is notified, and of what. The seed decides all of it."""

import itertools
import random
from dataclasses import dataclass
from typing import Any, NamedTuple

POISON, CAMPAIGN = "poison", "campaign"  # in keys
HEALTHY_APP = "healthy"
CHANNELS = ("push", "email", "sms")
QUEUES = tuple(f"{channel}.{priority}" for channel in CHANNELS for priority in ("high", "bulk"))
TYPE_WEIGHTS = {"code": 1, "order": 3, "offer": 6}
CHANNEL_WEIGHTS = {("push",): 60, ("email",): 28, ("sms",): 9, CHANNELS: 3}
LARGEST_BATCH = 100
SINGLES_PER_BATCH = 4
REPEATED = 0.05  # the share of calls that are made twice, as after a lost answer


class Expected(NamedTuple):
    """One message that one person should get, once."""

    key: str
    address: str


class Copy(NamedTuple):
    """What the audit keeps of a message that a vendor accepted."""

    vendor: str
    channel: str
    collapse_id: str
    at: float


@dataclass(frozen=True, slots=True)
class User:
    number: int

    def addresses(self, channel: str) -> list[str]:
        if channel == "email":
            return [f"user{self.number}@example.com"]
        if channel == "sms":
            return [f"+1202{2_000_000 + self.number}"]
        return [device["token"] for device in self._devices()]

    def body(self) -> dict[str, Any]:
        [email], [phone] = self.addresses("email"), self.addresses("sms")
        addresses = {"email": email, "phone": phone, "devices": self._devices()}
        return {"id": str(self.number), "attributes": {"n": self.number}, **addresses}

    def _devices(self) -> list[dict[str, str]]:
        both = [
            {"platform": "apns", "token": f"a{self.number:063x}"},
            {"platform": "fcm", "token": f"fcm-{self.number}"},
        ]
        return both if self.number % 10 == 0 else [both[self.number % 2]]


# Ordinary traffic avoids these two, so that a fault can be aimed at them.
SLOW, STUCK = User(0), User(1)


class Watched(User):
    """A user who gets the steady critical pushes, through the vendor that no fault touches."""

    def body(self) -> dict[str, Any]:
        return {"id": str(self.number), "devices": self._devices()}

    def _devices(self) -> list[dict[str, str]]:
        return [{"platform": "apns", "token": f"b{-self.number:063x}", "app": HEALTHY_APP}]


WATCHED = [Watched(-number) for number in range(1, 51)]


@dataclass(frozen=True, slots=True)
class Notification:
    key: str
    type: str
    user: User
    channels: tuple[str, ...]
    padding: int = 0  # characters of data that no template shows

    @property
    def is_poison(self) -> bool:
        return POISON in self.key

    def expected(self) -> list[Expected]:
        return [
            Expected(self.key, address)
            for channel in self.channels
            for address in self.user.addresses(channel)
        ]

    def body(self) -> dict[str, Any]:
        return {
            "type": self.type,
            "user_id": str(self.user.number),
            "channels": self.channels,
            "idempotency_key": self.key,
            "data": {"key": self.key} | ({"padding": "x" * self.padding} if self.padding else {}),
        }


class Traffic:
    def __init__(self, seed: int, users: int) -> None:
        self.people = [User(number) for number in range(2, users + 2)]
        self.users = [SLOW, STUCK, *self.people, *WATCHED]
        self._random = random.Random(seed)
        self._ordinary, self._aimed = itertools.count(1), itertools.count(1)

    def calls(self, notifications: int) -> list[list[Notification]]:
        """Ordinary traffic, as single and batch calls."""
        calls = []
        largest = min(LARGEST_BATCH, max(2, notifications // 5))
        while notifications:
            is_batch = self._random.randrange(SINGLES_PER_BATCH + 1) == 0
            size = min(notifications, self._random.randint(2, largest) if is_batch else 1)
            call = [self._next() for _ in range(size)]
            calls += [call, call] if self._random.random() < REPEATED else [call]
            notifications -= size
        return calls

    def aimed(
        self, queue: str, user: User | None = None, label: str = "aimed", type: str = ""
    ) -> Notification:
        """A notification for one queue. It uses no randomness, since timing decides how many are
        made.
        """
        number = next(self._aimed)
        channel, _, priority = queue.partition(".")
        user = user or self.people[number % len(self.people)]
        type = type or ("order" if priority == "high" else "offer")
        return Notification(f"{label}-{number}", type, user, (channel,))

    def _next(self) -> Notification:
        [type] = self._random.choices(list(TYPE_WEIGHTS), list(TYPE_WEIGHTS.values()))
        [channels] = self._random.choices(list(CHANNEL_WEIGHTS), list(CHANNEL_WEIGHTS.values()))
        user = self._random.choice(self.people)
        return Notification(f"n-{next(self._ordinary)}", type, user, channels)
