"""How fast an account may send."""

import time


class RateLimit:
    """An account's backlog of accepted work, in seconds at its rate."""

    def __init__(self) -> None:
        self._done_at = 0.0

    @property
    def backlog(self) -> float:
        return max(self._done_at - time.monotonic(), 0.0)

    def add(self, units: int, rate: float | None) -> None:
        if rate:
            self._done_at = time.monotonic() + self.backlog + units / rate

    def admits(self, units: int, rate: float | None) -> bool:
        """For a vendor with no queue: add the work, unless a second's worth is already waiting."""
        if self.backlog >= 1:
            return False
        self.add(units, rate)
        return True
