"""Marking the deliveries of a cancelled or expired run as skipped, a batch at a time.

What a cancelled run has put in inboxes is withdrawn.
"""

from datetime import datetime

from django.db import transaction

from notifyhub.campaigns import runs
from notifyhub.delivery.chunks import skipping
from notifyhub.delivery.models import ChunkState, Lane, Run, RunState
from notifyhub.delivery.queue.transitions import Change, write
from notifyhub.delivery.rules.campaigns import CANCELLED
from notifyhub.delivery.rules.decisions import skip
from notifyhub.delivery.statuses import Reason, Status
from notifyhub.inbox import writing

BATCH = 1000
CHUNKS = 4  # in one transaction
INBOX_BATCHES = 10


@transaction.atomic
def sweep(run: Run, now: datetime) -> bool:
    """Returns whether more may be left. A delivery that a worker holds is left to the rules."""
    decision = CANCELLED if run.state == RunState.CANCELLED else skip(Reason.EXPIRED)
    unleased = runs.chunks(run).exclude(state=ChunkState.LEASED)
    chunks = list(unleased.select_for_update(skip_locked=True)[:CHUNKS])
    for chunk in chunks:
        chunk.run = run
        skipping.skip(chunk, decision.reason, decision.detail, now)
    free = runs.open_deliveries(run).select_for_update(skip_locked=True).defer("content")
    found = list(free.filter(lane__lt=Lane.PACED)) + list(free.filter(lane=Lane.PACED)[:BATCH])
    waiting = [row for row in found if row.status in (Status.QUEUED, Status.SCHEDULED)]
    write([Change(row, decision.status, decision.reason, decision.detail) for row in waiting], now)
    more_shown = run.state == RunState.CANCELLED and _withdraw(run, now)
    return len(waiting) >= BATCH or len(chunks) == CHUNKS or more_shown


def _withdraw(run: Run, now: datetime) -> bool:
    """Returns whether more may be left."""
    batches = list(runs.in_inboxes(run).select_for_update(skip_locked=True)[:INBOX_BATCHES])
    writing.withdraw([id for batch in batches for id in batch.message_ids], now)
    runs.in_inboxes(run).filter(pk__in=[batch.pk for batch in batches]).delete()
    return len(batches) == INBOX_BATCHES
