"""While messages keep coming, one sender polls the queue, and no task is published for each.

A task costs about as much CPU as the send itself, and one poll finds several messages.
"""

import time
from contextlib import suppress
from datetime import datetime
from uuid import uuid4

from notifyhub.core import broker

GRACE = 0.12  # seconds after its next poll is due for which a poller is still relied on
RENEW_EVERY = 0.1  # seconds
REGISTER = """
    local holder = redis.call('HGET', KEYS[1], 'holder')
    if holder and holder ~= ARGV[1] then return 0 end
    redis.call('HSET', KEYS[1], 'holder', ARGV[1], 'until', ARGV[2])
    return redis.call('PEXPIRE', KEYS[1], ARGV[3])
"""
UNREGISTER = (
    "if redis.call('HGET', KEYS[1], 'holder') == ARGV[1] then redis.call('DEL', KEYS[1]) end"
)
WILL_FIND = """
    local poller = redis.call('HMGET', KEYS[1], 'until', 'holder')
    if not poller[1] or tonumber(poller[1]) < tonumber(ARGV[1]) then return 0 end
    if ARGV[2] == '1' then redis.call('PUBLISH', KEYS[1] .. ':' .. poller[2], '') end
    return 1
"""


def will_find(queue: str, due_at: datetime, *, signal: bool = False) -> bool:
    """Whether the queue's poller will claim a committed delivery that is due at `due_at`.

    False if that time is after the poller's registration ends, by the poller's own clock. With
    `signal`, the poller is told to claim now.
    """
    with suppress(broker.BrokerAway), broker.redis_client() as redis:
        return bool(redis.eval(WILL_FIND, 1, _key(queue), due_at.timestamp(), int(signal)))
    return False


def has_poller(*queues: str) -> bool:
    """Whether any of these queues has a poller."""
    with suppress(broker.BrokerAway), broker.redis_client() as redis:
        return bool(redis.exists(*map(_key, queues)))
    return False


class Poller:
    """A sender's registration in Redis as its queue's poller.

    The holder must claim once more after `until`, or unregister and wake another sender.
    """

    def __init__(self, queue: str) -> None:
        self.until = 0.0  # monotonic
        self.held_by_other = False
        self._key, self._token = _key(queue), uuid4().hex
        self.channel = f"{self._key}:{self._token}"  # on which it is sent signals

    def register(self, next_poll_in: float) -> None:
        if time.monotonic() + next_poll_in + GRACE < self.until:
            return
        term = next_poll_in + GRACE + RENEW_EVERY
        with suppress(broker.BrokerAway), broker.redis_client() as redis:
            note = (self._token, time.time() + term, int(term * 1000))
            self.held_by_other = not redis.eval(REGISTER, 1, self._key, *note)
            if not self.held_by_other:
                self.until = time.monotonic() + term

    def unregister(self) -> bool:
        """Unregister. Returns whether this sender was the poller, so that others relied on it."""
        if was_registered := bool(self.until):
            with suppress(broker.BrokerAway), broker.redis_client() as redis:
                redis.eval(UNREGISTER, 1, self._key, self._token)
        self.until, self.held_by_other = 0.0, False
        return was_registered


def _key(queue: str) -> str:
    return f"notifyhub:poller:{queue}"
