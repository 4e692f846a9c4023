"""Stopping whatever has not left."""

from collections.abc import Iterator
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from notifyhub.delivery.changes import Change, locked, write
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.statuses import OPEN, WAITING, Reason, Status

CHUNK = 1000


def cancel(deliveries: QuerySet[Delivery], actor: str) -> int:
    """Returns how many were stopped. One in flight may still arrive, but is never tried again."""
    live = deliveries.filter(status__in=(*OPEN, Status.DEAD), cancelled=False)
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
        if row.status in WAITING or (row.status == Status.SENDING and not row.started_at)
    ]
    write(stopped, timezone.now())
    return len(stopped)
