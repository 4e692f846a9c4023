"""The dead-letter queue: deliveries that are parked until someone replays or discards them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from notifyhub.delivery.models import CapUse, Delivery, Lane, Replay
from notifyhub.delivery.operations.cancel import chunks
from notifyhub.delivery.operations.filters import Filter, matching
from notifyhub.delivery.queue.transitions import Change, locked, write
from notifyhub.delivery.queue.wakeups import wake_for
from notifyhub.delivery.statuses import Reason, Status

PACE = 1000  # the most deliveries that one replay requeues in a tick (one second)


@dataclass(frozen=True, slots=True)
class Replayed:
    total: int
    in_background: int


@dataclass(frozen=True, slots=True)
class Survey:
    """The counts for a confirmation prompt.

    Pass `died_by` to the confirmed action, so that it leaves later dead letters alone.
    """

    count: int
    died_by: datetime | None
    spent: int  # expired or cancelled, so that a replay skips them
    uncertain: int  # of the others, those that may have arrived

    @property
    def cautions(self) -> list[str]:
        """Warnings to show before a replay."""
        said = {
            "Expired or cancelled, so skipped and not sent": self.spent,
            "Perhaps sent already, so may arrive twice": self.uncertain,
        }
        return [f"{words}: {count:,}." for words, count in said.items() if count]


def dead_letters(conditions: Filter, died_by: datetime | None = None) -> QuerySet[Delivery]:
    deliveries = matching(conditions).filter(status=Status.DEAD)
    return deliveries.filter(updated_at__lte=died_by) if died_by else deliveries


def survey(conditions: Filter, died_by: datetime | None = None) -> Survey:
    spent = Q(expires_at__lte=timezone.now()) | Q(cancelled=True)
    figures = dead_letters(conditions, died_by).aggregate(
        count=Count("id"),
        died_by=Max("updated_at"),
        spent=Count("id", filter=spent),
        uncertain=Count("id", filter=Q(reason=Reason.OUTCOME_UNKNOWN) & ~spent),
    )
    return Survey(**figures)


def replay(conditions: Filter, actor: str, died_by: datetime | None = None) -> Replayed:
    """Requeue dead letters with their attempts reset. The rules are checked again.

    Beyond the first chunk, the tick continues the replay in the background.
    """
    with transaction.atomic():
        stored = json.loads(json.dumps(conditions, default=str))
        job = Replay(filter=stored, actor=actor, died_by=died_by)
        reopened = _advance(job)
        rest = _remaining(job).count() if job.pk else 0
    wake_for(reopened)
    return Replayed(len(reopened) + rest, rest)


@transaction.atomic
def continue_replays() -> None:
    for job in Replay.objects.select_for_update(skip_locked=True).order_by("id"):
        # Never faster than the workers, so that new messages do not wait behind old ones.
        last = Delivery.objects.filter(id__in=[job.cursor], status=Status.QUEUED)
        if not last.exclude(lane=Lane.PACED).exists():
            _advance(job)


def discard(conditions: Filter, actor: str, died_by: datetime | None = None) -> int:
    discarded = 0
    deliveries = dead_letters(conditions, died_by or timezone.now())
    for ids in chunks(deliveries):
        with transaction.atomic():
            rows = locked(deliveries.filter(id__in=ids))
            changes = [Change(d, Status.SKIPPED, Reason.DISCARDED, f"By {actor}.") for d in rows]
            write(changes, timezone.now())
        discarded += len(changes)
    return discarded


def _remaining(job: Replay) -> QuerySet[Delivery]:
    """What was dead when the replay began, so a delivery that fails again is not replayed twice."""
    deliveries = dead_letters(job.filter, job.died_by or job.created_at)
    return deliveries.filter(id__gt=job.cursor) if job.cursor else deliveries


def _advance(job: Replay) -> list[Delivery]:
    deliveries = list(locked(_remaining(job))[:PACE])
    _reopen(deliveries, job.actor, timezone.now())
    if len(deliveries) == PACE:
        job.cursor = deliveries[-1].id
        job.save()
    elif job.pk:
        job.delete()
    return deliveries


def _reopen(deliveries: Sequence[Delivery], actor: str, now: datetime) -> None:
    ids = [delivery.id for delivery in deliveries]
    Delivery.objects.filter(id__in=ids).update(attempts=0, lost_leases=0, provider="")
    CapUse.objects.filter(delivery__in=ids).delete()  # other messages may have filled the cap since
    write(
        [Change(d, Status.QUEUED, detail=f"Replayed by {actor}.", due_at=now) for d in deliveries],
        now,
    )
    for delivery in deliveries:
        delivery.status = Status.QUEUED
