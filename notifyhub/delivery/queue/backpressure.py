"""Bulk work backs off while urgent messages are slowed.

Its processes run at a low priority, but PostgreSQL does half of their work and knows nothing of
that. So urgent senders say in Redis when they fall behind, and bulk work then does little and
rests much.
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
    """Of the time, for one piece of bulk work."""

    fraction: float = 1.0

    def of(self, most: int) -> int:
        """The size of its next batch, which no urgent message can interrupt."""
        return max(1, round(most * self.fraction))

    def rest(self, worked: float) -> float:
        return min(worked * (1 / self.fraction - 1), LONGEST_REST)

    def sleep_after(self, began: float) -> None:
        time.sleep(self.rest(time.monotonic() - began))


def report_wait(seconds: float) -> None:
    """How long an urgent message waited, with nothing ahead of it on its queue.

    The key lives until the share has recovered. Each wait adds to that time, by how long it was.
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
