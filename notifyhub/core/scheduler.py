"""django-celery-beat's scheduler, asking PostgreSQL less often whether the schedule has changed."""

import time

from django_celery_beat.schedulers import DatabaseScheduler

ASK_EVERY = 1.0  # seconds


class Scheduler(DatabaseScheduler):  # type: ignore[misc]
    _ask_at = 0.0

    def schedule_changed(self) -> bool:
        """Rate-limited: beat calls this on every read of the schedule, many times a second."""
        if (now := time.monotonic()) < self._ask_at:
            return False
        self._ask_at = now + ASK_EVERY
        return bool(super().schedule_changed())
