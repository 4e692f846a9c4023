"""The pacer's loop, on the control queue. One process at a time holds its lease.

All of its state is in PostgreSQL, and a release is committed with the tokens that it cost.
"""

import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from notifyhub.campaigns import auto_pause, background, counts, expansion, runs, skip_unsent
from notifyhub.campaigns.models import Pacer
from notifyhub.campaigns.pacing.releasing import Released, release
from notifyhub.campaigns.pacing.sharing import STEP, Memory
from notifyhub.core.ids import new_id
from notifyhub.delivery.chunks import stalls
from notifyhub.delivery.models import Run, RunState
from notifyhub.delivery.operations import cancel_runs
from notifyhub.delivery.queue import backpressure
from notifyhub.delivery.queue.wakeups import wake, wake_pacer

LEASE = timedelta(seconds=2)
PACE_FOR = 1.0  # seconds, after which the tick gets its turn even in a worker of one process


def pace() -> None:
    """Release in steps while anything is due. After that, the tick calls this again."""
    holder, stop_at = new_id(), time.monotonic() + PACE_FOR
    if not _take_lease(holder):
        return
    try:
        review_runs(timezone.now())
        began = time.monotonic()
        while (busy := step(holder)) and time.monotonic() < stop_at:
            time.sleep(max(0.0, began + busy - time.monotonic()))
            began = time.monotonic()
    finally:
        Pacer.objects.filter(holder=holder).update(holder=None, held_until=None)
    if busy:
        wake_pacer()


def review_runs(now: datetime) -> None:
    """About once a second: start missed runs, add up counts, auto-pause, and finish runs."""
    runs.catch_up(now)
    with transaction.atomic():  # or a crash could leave a reopened run marked as finished
        for run in _runs().filter(id__in=counts.fold()).order_by("campaign_id"):
            auto_pause.watch(run)
            if run.finished_at:
                runs.review(run, now)
    for run in _runs().filter(finished_at=None):
        over = runs.is_over(run, now)
        # The pacer expands the first stretch itself, since background workers run at a lower
        # priority.
        starting = run.state == RunState.RUNNING and not over and not run.expansion.cursor
        expanding = not (run.expansion.done or starting or over)
        if (over and skip_unsent.sweep(run, now)) or expanding or cancel_runs.sweep(run):
            background.wake()
        runs.review(run, now)


def step(holder: UUID) -> float:
    """Release what may go now. Returns the seconds until the next step, or 0 if none is needed."""
    now = timezone.now()
    unfinished = _runs().filter(finished_at=None, state=RunState.RUNNING)
    running = [run for run in unfinished if not runs.is_over(run, now)]
    for run in running:
        if not run.expansion.cursor:
            _expand(run)
    if not running or not (released := _release(holder, running, now)):
        return 0
    for queue in released.queues:
        wake(queue)
    fed = released.busy | released.supplied
    starved = [run for run in running if not run.expansion.done and run.pk not in fed]
    for run in starved:
        _expand(run)
    if released.busy and not all(run.expansion.done for run in running):
        return min(released.memory.pause, STEP)  # more chunks are on their way
    return released.memory.pause if released.busy or starved else 0


def _expand(run: Run) -> None:
    """A small stretch keeps sending going. The background workers may be busy with an import."""
    if expansion.expand(run, backpressure.bulk_share().of(expansion.SMALL_STRETCH)):
        background.wake()  # a background worker that found the run locked has stopped


def _runs() -> QuerySet[Run]:
    unneeded = ("data", "data_by_locale", "expansion__audience")
    of_campaigns = Run.objects.filter(campaign_id__isnull=False)
    return of_campaigns.select_related("expansion").defer(*unneeded).order_by("id")


def _take_lease(holder: UUID) -> bool:
    now = timezone.now()
    Pacer.objects.get_or_create(pk=1)
    with transaction.atomic():
        free = Pacer.objects.filter(Q(held_until=None) | Q(held_until__lte=now))
        if not free.select_for_update(skip_locked=True).exists():
            return False
        return bool(free.update(holder=holder, held_until=now + LEASE))


@transaction.atomic
def _release(holder: UUID, running: Sequence[Run], now: datetime) -> Released | None:
    pacer = Pacer.objects.select_for_update().filter(holder=holder).first()
    if pacer is None:
        return None
    released = release(running, Memory(**pacer.memory), now)
    pacer.memory, pacer.held_until = asdict(released.memory), timezone.now() + LEASE
    pacer.rests_until = now + stalls.REST if released.may_rest else None
    pacer.save()
    return released
