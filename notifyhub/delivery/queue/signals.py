"""While traffic is light, a high queue's poller is told of each message and claims it at once.

A claim for each message costs several times the CPU of batches, so a busy process sends no signals.
A lost signal only leaves its message to the next poll.
"""

import math
import time
from contextlib import suppress
from typing import Any

from redis import RedisError

from notifyhub.core import broker

LIGHT = 120  # deliveries a second, on all queues, that this process makes due
AVERAGED_OVER = 0.5  # seconds


class Traffic:
    """A moving average. Threads may lose each other's updates, which does no harm."""

    def __init__(self) -> None:
        self._rate = self._at = 0.0

    def add(self, deliveries: int) -> None:
        now = time.monotonic()
        kept = math.exp(min(self._at - now, 0) / AVERAGED_OVER)
        self._rate, self._at = self._rate * kept + deliveries / AVERAGED_OVER, now

    @property
    def is_light(self) -> bool:
        return self._rate < LIGHT


class Listener:
    """A subscription to one Redis channel, on a connection of its own."""

    def __init__(self) -> None:
        self._subscription: Any = None

    def listen(self, channel: str) -> None:
        if not self._subscription:
            with suppress(broker.BrokerAway), broker.redis_client() as redis:
                subscription = redis.pubsub()
                subscription.subscribe(channel)
                self._subscription = subscription

    def wait(self, seconds: float) -> bool:
        """Whether a signal has come, or comes in this time. Takes all that have come."""
        heard = False
        try:
            while self._subscription and (message := self._next(0 if heard else seconds)):
                heard |= message["type"] == "message"
        except (RedisError, OSError):
            self.close()
        return heard

    @property
    def is_listening(self) -> bool:
        return self._subscription is not None

    def close(self) -> None:
        subscription, self._subscription = self._subscription, None
        if subscription:
            subscription.close()

    def _next(self, seconds: float) -> Any:
        return self._subscription.get_message(timeout=max(seconds, 0))
