"""Stopping whatever has not left."""

from collections.abc import Iterator
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from notifyhub.delivery.changes import Change, locked, write
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.statuses import OPEN, WAITING, Reason, Status
from preferences.models import Channel

CHUNK = 1000
RECEIPTS_COME_FOR = timedelta(days=3)


def cancel(deliveries: QuerySet[Delivery], actor: str) -> int:
    """Returns how many were stopped. One in flight may still arrive, but is never tried again."""
    # A receipt can still ask for another attempt at one that its vendor took.
    unsettled = Q(status=Status.SENT, updated_at__gt=timezone.now() - RECEIPTS_COME_FOR)
    unsettled &= Q(channel__in=[Channel.EMAIL, Channel.SMS])
    live = deliveries.filter(Q(status__in=(*OPEN, Status.DEAD)) | unsettled, cancelled=False)
    return sum(_cancel(live.filter(id__in=ids), actor) for ids in chunks(live))


def chunks(deliveries: QuerySet[Delivery]) -> Iterator[list[UUID]]:
    """Ids in order, a short transaction's worth at a time."""
    ids = deliveries.order_by("id").values_list("id", flat=True)
    chunk = list(ids[:CHUNK])
    while chunk:
        yield chunk
        chunk = list(ids.filter(id__gt=chunk[-1])[:CHUNK]) if len(chunk) == CHUNK else []


@transaction.atomic
def _cancel(deliveries: QuerySet[Delivery], actor: str) -> int:
    rows = list(locked(deliveries))
    Delivery.objects.filter(id__in=[row.id for row in rows]).update(cancelled=True)
    stopped = [
        Change(row, Status.SKIPPED, Reason.CANCELLED, f"By {actor}.")
        for row in rows
        if _has_not_left(row)
    ]
    write(stopped, timezone.now())
    return len(stopped)


def _has_not_left(delivery: Delivery) -> bool:
    if delivery.status == Status.DEAD:
        return delivery.reason != Reason.OUTCOME_UNKNOWN
    claimed = delivery.status == Status.SENDING and not delivery.started_at
    return claimed or delivery.status in WAITING
