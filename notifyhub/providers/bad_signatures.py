"""When each provider's hook last refused a signature, so that `doctor` can name that cause.

The time is kept in Redis, since anyone can send a bad signature and it matters only briefly.
"""

from contextlib import suppress

from django.conf import settings

from notifyhub.core.broker import BrokerAway, redis_client

KEY = "notifyhub:bad-signature:{}"
KEPT_FOR = 3600  # seconds


def note(provider: str) -> None:
    with suppress(BrokerAway), redis_client() as redis:
        redis.set(KEY.format(provider), 1, ex=KEPT_FOR)


def noted_within(provider: str, seconds: float) -> bool:
    """The key's age is by Redis's clock, so the hosts' clocks need not agree."""
    if settings.REDIS_URL:
        with suppress(BrokerAway), redis_client() as redis:
            left = redis.pttl(KEY.format(provider)) / 1000
            return bool(left > 0 and KEPT_FOR - left <= seconds)
    return False
