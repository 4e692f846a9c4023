"""Daily totals. Each event is counted once, in the transaction that advances the position."""

import math
import time
from datetime import datetime

from django.db import transaction

from notifyhub.delivery.statuses import ENDED, Status
from notifyhub.providers.receipts import Report
from notifyhub.warehouse import journal, sql
from notifyhub.warehouse.models import Journal

COUNT = sql.statement("count").format(
    events=sql.UNSUMMED_EVENTS, subjects=sql.SUBJECTS, sums=sql.SUMS
)
OUTCOMES = {
    "statuses": [*ENDED, Status.DEAD],
    "reports": [Report.OPENED, Report.CLICKED, Report.COMPLAINED, Report.UNSUBSCRIBED],
}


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
    if stretch := journal.next_stretch(state.counted, end, summing=True):
        sql.run_text(COUNT, stretch.parameters | OUTCOMES)
        state.counted = stretch.through
        state.save()
    return stretch is not None
