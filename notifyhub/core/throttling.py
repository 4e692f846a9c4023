"""Rate limits on requests. They are shared through Redis; without it, each process counts alone."""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from limits import RateLimitItem, RateLimitItemPerSecond
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter, RateLimiter

from notifyhub.core.broker import BrokerAway, redis_client
from notifyhub.core.durations import parse_allowance

T = TypeVar("T")

_alone = FixedWindowRateLimiter(MemoryStorage())


@dataclass(frozen=True, slots=True)
class Throttle:
    rate: str  # such as 10/m
    name: str
    who: str

    def hit(self) -> int:
        """Count a request. Returns 0 if it may go on, or else the seconds to wait."""
        allowed = _with_limiter(lambda limiter: limiter.hit(self._limit, *self._identifiers))
        return 0 if allowed else max(1, self.wait())

    def wait(self) -> int:
        """The seconds to wait, or 0, without counting a request."""
        window = _with_limiter(lambda it: it.get_window_stats(self._limit, *self._identifiers))
        return 0 if window.remaining else max(1, math.ceil(window.reset_time - time.time()))

    def clear(self) -> None:
        _with_limiter(lambda limiter: limiter.clear(self._limit, *self._identifiers))

    @property
    def _limit(self) -> RateLimitItem:
        amount, period = parse_allowance(self.rate)
        return RateLimitItemPerSecond(amount, int(period.total_seconds()))

    @property
    def _identifiers(self) -> tuple[str, str]:
        # Hashed, since people type passwords into the box for their name.
        return self.name, hashlib.sha256(self.who.encode(errors="replace")).hexdigest()[:32]


def _with_limiter(act: Callable[[RateLimiter], T]) -> T:
    try:
        with redis_client() as redis:
            return act(_shared(redis.connection_pool))
    except BrokerAway:
        return act(_alone)


@lru_cache(maxsize=32)
def _shared(pool: Any) -> RateLimiter:
    # The pool has the address; the URL only names the kind of storage.
    storage = RedisStorage("redis://", connection_pool=pool, key_prefix="notifyhub:throttle")
    return FixedWindowRateLimiter(storage)
