"""Finding the runs that are due, on the background queue, without holding up other work."""

import logging
import random
import time
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from notifyhub.core import time_slices
from notifyhub.database import instances
from notifyhub.delivery.queue.turns import next_turn
from notifyhub.delivery.queue.wakeups import wake_sequences
from notifyhub.sequences import sql
from notifyhub.sequences.models import RunStatus, SequenceRun
from notifyhub.sequences.steps import Batch

BATCH = 500
SMALL_BATCH = 100
CROWD = 100  # so many due runs of one sequence send on the bulk queues
AFTER_AN_ERROR = timedelta(minutes=5)

logger = logging.getLogger(__name__)


def advance(seconds: float = time_slices.SLICE) -> None:
    """Sequences take turns, a batch each. Any number of workers may do this at once."""
    stop_at, moved = time.monotonic() + seconds, True
    while moved:
        backlogs, moved = due(timezone.now(), CROWD), False
        for sequence, count, _ in random.sample(backlogs, len(backlogs)):
            if (began := time.monotonic()) >= stop_at:
                wake_sequences()  # at the back of the queue
                return
            share, size = next_turn(BATCH, SMALL_BATCH)
            moved |= _advance(sequence, size, crowded=count == CROWD)
            share.sleep_after(began)


def due(now: datetime, most: int) -> list[tuple[str, int, datetime]]:
    """Each sequence that is not paused and has due runs: how many, up to `most`, and since when."""
    return sql.run_prepared("due", now=now, most=most)


def _advance(sequence: str, size: int, *, crowded: bool) -> bool:
    """Returns whether any run was due, and not locked by another."""
    runs: list[SequenceRun] = []
    try:
        with transaction.atomic():
            now, query = timezone.now(), sql.statement("lock_due")
            runs = instances.returned(SequenceRun, query, sequence=sequence, now=now, limit=size)
            if runs:
                Batch(runs, now, crowded=crowded).take_steps()
    except (InterfaceError, OperationalError):
        raise
    except Exception:
        if not runs:
            raise
        for run in runs:
            _advance_alone(run)
    return bool(runs)


def _advance_alone(failed: SequenceRun) -> None:
    """After an error, so that the run which caused it holds up no other."""
    now = timezone.now()
    due = SequenceRun.objects.filter(pk=failed.pk, status=RunStatus.WAITING, wakes_at__lte=now)
    try:
        with transaction.atomic():
            if runs := list(due.select_for_update()):
                Batch(runs, now, crowded=False).take_steps()
    except (InterfaceError, OperationalError):
        raise
    except Exception as error:
        logger.error("The sequence run %s failed with %s", failed.pk, type(error).__name__)
        due.update(wakes_at=now + AFTER_AN_ERROR)
