"""Daily totals. Each event is counted once, in the transaction that advances the position."""

import math
import time
from datetime import datetime

from django.db import transaction

from notifyhub.warehouse import journal, sql
from notifyhub.warehouse.models import Journal


def catch_up(seconds: float = math.inf) -> bool:
    """Count new events for up to `seconds`. Returns whether more may be left."""
    stop_at = time.monotonic() + seconds
    end = journal.number_entries().numbered
    while _count_next(end):
        if time.monotonic() > stop_at:
            return True
    return False


def have_passed(moment: datetime) -> bool:
    """Whether what was logged before this moment has been counted."""
    counted = Journal.objects.values_list("counted", flat=True).first() or 0
    return journal.has_passed(counted, moment)


@transaction.atomic
def _count_next(end: int) -> bool:
    state = journal.lock()
    if stretch := journal.next_stretch(state.counted, end):
        sql.run("count", after=stretch.after, through=stretch.through)
        state.counted = stretch.through
        state.save()
    return stretch is not None
