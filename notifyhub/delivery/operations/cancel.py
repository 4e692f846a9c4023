"""Cancelling deliveries that are not yet sent, and withdrawing messages from inboxes."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from notifyhub.channels import CHANNELS
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import closed_digests
from notifyhub.delivery.queue.reopening import reopen
from notifyhub.delivery.queue.transitions import Change, locked, write
from notifyhub.delivery.statuses import ARRIVED, OPEN, Reason, Status
from notifyhub.inbox import writing
from preferences.models import Channel

CHUNK = 1000
RECEIPTS_COME_FOR = timedelta(days=3)
CONFIRMED_BY_VENDOR = [name for name, channel in CHANNELS.items() if not channel.confirmed_by_app]


def cancel(deliveries: QuerySet[Delivery], actor: str, *, keep_history: bool = False) -> int:
    """Returns how many were stopped. One in flight may still arrive, but is never tried again.

    With `keep_history`, an inbox keeps the messages that were meant to stay there for good, and
    the events of digests that have been sent are left alone.
    """
    now = timezone.now()
    # A receipt can still ask for another attempt at a delivery that its vendor accepted.
    unsettled = Q(status=Status.SENT, updated_at__gt=now - RECEIPTS_COME_FOR)
    unsettled &= Q(channel__in=CONFIRMED_BY_VENDOR)
    digested = Q(reason=Reason.DIGESTED)  # it may yet be counted, or have to carry its digest
    shown = Q(channel=Channel.IN_APP, status__in=ARRIVED)
    if keep_history:
        digested &= Q(closed_digests.digest_is_unsent())
        shown &= Q(notification__stale_at__gt=now)
    live = deliveries.filter(
        Q(status__in=(*OPEN, Status.DEAD)) | unsettled | digested | shown, cancelled=False
    )
    return sum(_cancel(live.filter(id__in=ids), actor) for ids in chunks(live))


@transaction.atomic
def cancel_notification(id: UUID, actor: str) -> int:
    reopen([id])
    return cancel(Delivery.objects.filter(notification=id), actor)


def chunks(rows: QuerySet[Any]) -> Iterator[list[UUID]]:
    """Ids in order, a short transaction's worth at a time."""
    ids = rows.order_by("id").values_list("id", flat=True)
    chunk = list(ids[:CHUNK])
    while chunk:
        yield chunk
        chunk = list(ids.filter(id__gt=chunk[-1])[:CHUNK]) if len(chunk) == CHUNK else []


@transaction.atomic
def _cancel(deliveries: QuerySet[Delivery], actor: str) -> int:
    rows, now = list(locked(deliveries)), timezone.now()
    Delivery.objects.filter(id__in=[row.id for row in rows]).update(cancelled=True)
    for row in rows:
        row.cancelled = True
    stopped = [
        Change(row, Status.SKIPPED, Reason.CANCELLED, f"By {actor}.")
        for row in rows
        if row.has_not_left
    ]
    # The others keep their status, but must leave their digests. One write locks those in order.
    others = [
        Change(row, reason=Reason.CANCELLED, logged=False) for row in rows if not row.has_not_left
    ]
    write([*stopped, *others], now)
    withdrawn = writing.withdraw([row.id for row in rows if row.channel == Channel.IN_APP], now)
    note = f"Withdrawn from the inbox by {actor}."
    write([Change(row, detail=note) for row in rows if row.id in withdrawn], now)
    return len(stopped)
