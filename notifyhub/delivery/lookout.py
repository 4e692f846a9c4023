"""While messages keep coming, one sender looks for them, and nobody publishes a task for each.

A task costs about as much CPU as the send itself, and a sender that looks finds several at once.
"""

import time
from contextlib import suppress
from uuid import uuid4

from notifyhub import broker

GRACE = 0.12  # seconds beyond its next look for which a lookout is trusted
KEEP = """
    local holder = redis.call('GET', KEYS[1])
    if holder and holder ~= ARGV[1] then return 0 end
    redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
    return 1
"""
LEAVE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


def is_kept(*queues: str) -> bool:
    """On any of them. There, whatever was committed before this call is claimed with no task."""
    with suppress(broker.BrokerAway), broker.redis_client() as redis:
        return bool(redis.exists(*map(_key, queues)))
    return False


class Lookout:
    """Whoever keeps it must claim once more after `until`, or leave it and wake another."""

    def __init__(self, queue: str) -> None:
        self.until = 0.0  # monotonic
        self.is_anothers = False
        self._key, self._token = _key(queue), uuid4().hex

    def keep(self, next_look_in: float) -> None:
        term = next_look_in + GRACE
        with suppress(broker.BrokerAway), broker.redis_client() as redis:
            self.is_anothers = not redis.eval(KEEP, 1, self._key, self._token, int(term * 1000))
            if not self.is_anothers:
                self.until = time.monotonic() + term

    def leave(self) -> None:
        if time.monotonic() < self.until:
            with suppress(broker.BrokerAway), broker.redis_client() as redis:
                redis.eval(LEAVE, 1, self._key, self._token)
        self.until, self.is_anothers = 0.0, False


def _key(queue: str) -> str:
    return f"notifyhub:lookout:{queue}"
