"""Making a restored database safe to start.

The database does not know what was sent after the backup, and would send it again. So a delivery
that was due in the lost time takes its outcome from the exported log. If the log has none, it goes
to the dead-letter queue, for a person to replay or discard. A campaign's or a broadcast's
people who were due are first given rows, and then treated alike.
"""

import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from notifyhub.broadcasts import background
from notifyhub.campaigns import lifecycle
from notifyhub.campaigns.models import ACTIVE, Campaign, CampaignStatus
from notifyhub.delivery.chunks import extraction, finding
from notifyhub.delivery.models import Chunk, ChunkState, Delivery, Event, Replay
from notifyhub.delivery.operations.cancel import CHUNK, chunks
from notifyhub.delivery.queue.transitions import Change, locked, write
from notifyhub.delivery.statuses import OPEN, Reason, Status
from notifyhub.sequences import advancing, controls
from notifyhub.warehouse.folder import EVENTS, BadFolder, files_after
from notifyhub.warehouse.models import Journal

ENDS = (Status.SENT, Status.DELIVERED, Status.SKIPPED, Status.FAILED)
MAY_HAVE_LEFT = "The database was restored from a backup, and this may have been sent since."
FROM_EXPORT = "Learnt from the exported log, after the database was restored."

Line = dict[str, Any]


@dataclass(slots=True)
class Reconciled:
    settled: int = 0
    parked: int = 0
    paused: Sequence[str] = ()
    paused_sequences: Sequence[str] = ()


def reconcile(lost_until: datetime, export: Path | None = None) -> Reconciled:
    """Run this before any other process starts. It is safe to repeat until then."""
    if export and not any(export.glob(EVENTS)):
        raise BadFolder(f"{export} holds no files like {EVENTS}.")
    result = Reconciled(paused=_pause_campaigns(lost_until))
    # Their steps may have been sent since, and the events that stopped their runs are lost.
    result.paused_sequences = sorted(name for name, *_ in advancing.due(lost_until, 1))
    for name in result.paused_sequences:
        controls.pause(name, "the restore from a backup")
    Replay.objects.all().delete()  # a replay would resend what it sent after the backup
    background.expand_all()
    due_chunks = Chunk.objects.filter(due_at__lte=lost_until)
    # The rows of a waiting chunk keep its due time, by which they are parked below.
    due_chunks.filter(started_at=None).update(state=ChunkState.WAITING, leased_until=None)
    if export:
        result.settled = _learn_from(export)
    for chunk_id in due_chunks.values_list("id", flat=True):
        extraction.extract_all([chunk_id], timezone.now())
    due = Delivery.objects.filter(status__in=OPEN, due_at__lte=lost_until)
    result.parked = sum(_park(due.filter(id__in=ids)) for ids in chunks(due))
    return result


def _pause_campaigns(lost_until: datetime) -> list[str]:
    """Pause campaigns that may have reached people for whom the backup has no delivery."""
    begun = Q(status=CampaignStatus.RUNNING) | Q(next_run_at__lte=lost_until)
    campaigns = list(Campaign.objects.filter(begun, status__in=ACTIVE))
    for campaign in campaigns:
        lifecycle.pause(campaign.pk)
        Campaign.objects.filter(pk=campaign.pk).update(status_detail=MAY_HAVE_LEFT)
    return [campaign.name for campaign in campaigns]


@transaction.atomic
def _park(due: QuerySet[Delivery]) -> int:
    # Include the later steps of their fallback chains, which a dead letter would trigger.
    chained = list(due.exclude(step=None).values_list("notification", flat=True))
    steps = Delivery.objects.filter(notification__in=chained, status__in=OPEN)
    ids = [*due.values_list("id", flat=True), *steps.values_list("id", flat=True)]
    rows = locked(Delivery.objects.filter(id__in=ids))
    changes = [Change(row, Status.DEAD, Reason.OUTCOME_UNKNOWN, MAY_HAVE_LEFT) for row in rows]
    write(changes, timezone.now())
    return len(changes)


def _learn_from(export: Path) -> int:
    numbered = Journal.objects.values_list("numbered", flat=True).first() or 0
    lines, settled = _lines(files_after(export, numbered)), set[UUID]()
    while batch := list(islice(lines, CHUNK)):
        settled |= _settle(batch, settled)
    return len(settled)


@transaction.atomic
def _settle(lines: Sequence[Line], settled: set[UUID]) -> set[UUID]:
    """Apply exported outcomes. Ids in `settled` may change again, as from sent to delivered."""
    ends = [line for line in lines if line["status"] in ENDS]
    logged = Event.history.among("delivery", {end["delivery_id"] for end in ends})
    known = set(logged.values_list("id", flat=True))
    latest = {end["delivery_id"]: end for end in ends if end["id"] not in known}
    extraction.extract(finding.places_of(latest), timezone.now())
    changes = [
        Change(
            row,
            end["status"],
            end["reason"] or "",
            FROM_EXPORT,
            provider=end["provider"] or "",
            message_id=end["message_id"] or "",
            id=end["id"],  # reuse the id, so that a warehouse can deduplicate the event
        )
        for row in locked(Delivery.objects.filter(id__in=latest))
        if (end := latest[row.id]) and (row.status in (*OPEN, Status.DEAD) or row.id in settled)
    ]
    write(changes, timezone.now())
    return {change.delivery.id for change in changes}


def _lines(files: Sequence[Path]) -> Iterator[Line]:
    for path in files:
        try:
            with gzip.open(path) as file:
                for line in map(json.loads, file):
                    yield line | {name: UUID(line[name]) for name in ("id", "delivery_id")}
        except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error):
            raise BadFolder(f"{path} is damaged, or is not from `notifyhub export`.") from None
