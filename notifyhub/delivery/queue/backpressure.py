"""Bulk work backs off while urgent messages are delayed.

Bulk processes run at a low CPU priority, but that does not apply to the half of their work that
PostgreSQL does. So urgent senders note in Redis when they fall behind, and bulk work then takes
smaller batches and sleeps between them.
"""

import math
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from notifyhub.core import broker

KEY = "notifyhub:urgent-slowed"
LEAST_SHARE = 0.02  # so that bulk work never stops
# In seconds:
SLOWED_AFTER = 0.12  # from being due until the request leaves
STOPPED_AFTER = 0.5  # one such wait leaves only the least share
RECOVERY = 6.0  # in which the share grows from the least back to all
LONGEST_REST = 1.0


@dataclass(frozen=True, slots=True)
class Share:
    """The fraction of the time for which one piece of bulk work may run."""

    fraction: float = 1.0

    def of(self, most: int) -> int:
        """Scale down a batch size, because an urgent message cannot interrupt a batch."""
        return max(1, round(most * self.fraction))

    def rest(self, worked: float) -> float:
        return min(worked * (1 / self.fraction - 1), LONGEST_REST)

    def sleep_after(self, began: float) -> None:
        time.sleep(self.rest(time.monotonic() - began))


def report_wait(seconds: float) -> None:
    """Report how long an urgent message waited, with nothing ahead of it on its queue.

    The key's TTL is the time until bulk work has its full share again. A longer wait adds more.
    """
    if (severity := (seconds - SLOWED_AFTER) / (STOPPED_AFTER - SLOWED_AFTER)) > 0:
        with suppress(broker.BrokerAway), broker.redis_client() as redis:
            left = max(redis.pttl(KEY), 0) / 1000 + severity * RECOVERY
            since = redis.get(KEY) or time.time()
            redis.set(KEY, since, px=math.ceil(min(left, RECOVERY) * 1000))


def backing_off_since() -> datetime | None:
    with suppress(broker.BrokerAway), broker.redis_client() as redis:
        if since := redis.get(KEY):
            return datetime.fromtimestamp(float(since), UTC)
    return None


def bulk_share() -> Share:
    with suppress(broker.BrokerAway), broker.redis_client() as redis:
        return Share(LEAST_SHARE ** (max(redis.pttl(KEY), 0) / 1000 / RECOVERY))
    return Share()
