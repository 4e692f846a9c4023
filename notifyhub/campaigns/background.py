"""A run's long work, on the background queue: expanding, and sweeping once it is over."""

import time

from django.utils import timezone

from notifyhub import broker, queues
from notifyhub.campaigns import expansion, sweeping
from notifyhub.delivery import lookout
from notifyhub.delivery.models import Run
from notifyhub.delivery.waking import with_due_work

WORK_FOR = 5.0  # seconds, after which other background work gets its turn


def wake() -> None:
    broker.nudge(queues.BACKGROUND, "notifyhub.campaigns.tasks.advance")


def advance() -> None:
    """Runs take turns, a chunk each.

    PostgreSQL does this work, and knows nothing of the worker's low priority. So while urgent
    messages stream in or wait, chunks are small and it rests for half of the time.
    """
    stop_at = time.monotonic() + WORK_FOR
    while (began := time.monotonic()) < stop_at:
        gently = lookout.is_kept(*queues.HIGH) or with_due_work(queues.HIGH)
        size = expansion.SMALL_CHUNK if gently else expansion.CHUNK
        unfinished = Run.objects.filter(finished_at=None).select_related("expansion")
        busy = [run for run in unfinished.defer("data", "data_by_locale") if _advance(run, size)]
        if not busy:
            return
        if gently:
            time.sleep(time.monotonic() - began)
    wake()


def _advance(run: Run, size: int) -> bool:
    now = timezone.now()
    more = not run.expansion.done and expansion.expand(run, size)
    return (sweeping.is_over(run, now) and sweeping.sweep(run, now)) or more
