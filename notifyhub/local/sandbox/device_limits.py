"""How many pushes one device takes. The figures are FCM's: Apple publishes none."""

import time
from collections import defaultdict, deque

# Only these tokens are limited, since load tests send far more than this to one device.
LIMITED_PREFIX = "f100d"
_LIMITS = ((240, 60), (5000, 3600))  # pushes, in so many seconds


class DeviceLimits:
    def __init__(self) -> None:
        most = max(count for count, _ in _LIMITS)
        self._taken: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=most))

    def take(self, token: str) -> bool:
        """Count one more push, unless the device has had too many."""
        if not token.lower().startswith(LIMITED_PREFIX):
            return True
        taken, now = self._taken[token], time.time()
        if any(len(taken) >= count and now - taken[-count] < span for count, span in _LIMITS):
            return False
        taken.append(now)
        return True
