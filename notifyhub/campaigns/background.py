"""A run's slow work, on the background queue: writing its chunks, and skipping unsent ones."""

import time
from collections.abc import Callable

from django.utils import timezone

from notifyhub.campaigns import expansion, runs, skip_unsent
from notifyhub.core import broker, queues, time_slices
from notifyhub.delivery.models import PACED, Run
from notifyhub.delivery.operations import cancel_runs
from notifyhub.delivery.queue.turns import next_turn


def wake() -> None:
    broker.try_publish(queues.BACKGROUND, "notifyhub.campaigns.tasks.advance")


def advance() -> None:
    if work_in_stretches(_advance_all):
        wake()


def work_in_stretches(step: Callable[[int], bool]) -> bool:
    """Call `step` with a stretch's size, for one slice of time. Both return whether more is left.

    PostgreSQL does this work, and the worker's low CPU priority does not apply there. So while
    urgent messages stream in or wait, stretches are small and the worker sleeps for at least half
    of the time.
    """
    stop_at = time.monotonic() + time_slices.SLICE
    while (began := time.monotonic()) < stop_at:
        share, size = next_turn(expansion.STRETCH, expansion.SMALL_STRETCH)
        if not step(size):
            return False
        share.sleep_after(began)
    return True


def _advance_all(size: int) -> bool:
    """Runs take turns, a stretch each."""
    unfinished = Run.objects.filter(PACED).select_related("expansion")
    return bool([run for run in unfinished.defer("data", "data_by_locale") if _advance(run, size)])


def _advance(run: Run, size: int) -> bool:
    now = timezone.now()
    if runs.is_over(run, now):
        return skip_unsent.sweep(run, now)
    expanding = not run.expansion.done and expansion.expand(run, size)
    return cancel_runs.sweep(run) or expanding
