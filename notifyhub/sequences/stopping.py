"""Stopping runs, and cancelling their messages that have not left."""

from collections.abc import Collection, Mapping
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from notifyhub.delivery.log.retrieval import retrieve
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.operations.cancel import CONFIRMED_BY_VENDOR, RECEIPTS_COME_FOR, cancel
from notifyhub.delivery.statuses import ARRIVED, Reason, Status
from notifyhub.providers.config import configured_providers
from notifyhub.sequences import sql
from notifyhub.sequences.changes import Changes
from notifyhub.sequences.models import RunStatus, SequenceRun, StopReason
from preferences.models import Channel


@transaction.atomic
def stop_on_request(runs: QuerySet[SequenceRun], actor: str) -> None:
    locked = runs.select_for_update().order_by("id").defer("data")
    causes, changes = dict.fromkeys(locked, actor), Changes(timezone.now())
    stop(causes, StopReason.REQUEST, actor, changes)
    changes.save()


def stop(
    causes: Mapping[SequenceRun, str], reason: StopReason, actor: str, changes: Changes
) -> None:
    """The runs must be locked. A finished one becomes stopped only if a message was held back."""
    runs = [run for run in causes if run.status != RunStatus.STOPPED]
    held_back = _cancel([id for run in runs for id in run.notification_ids], actor, changes.now)
    for run in runs:
        if run.status == RunStatus.WAITING or not held_back.isdisjoint(run.notification_ids):
            changes.stop(run, reason, causes[run])


def _cancel(ids: Collection[UUID], actor: str, now: datetime) -> set[UUID]:
    """Returns the notifications of which something was held back. An inbox keeps what it has."""
    if not ids:
        return set()
    with sql.by_index():
        retrieve(_unconfirmed(ids, now))
        theirs = Delivery.objects.filter(notification__in=ids, cancelled=False)
        unsent = theirs.exclude(channel=Channel.IN_APP, status__in=ARRIVED)
        if not (before := list(unsent.values_list("id", flat=True))):
            return set()
        cancel(Delivery.objects.filter(id__in=before), actor, keep_history=True)
        after = Delivery.objects.filter(id__in=before, reason=Reason.CANCELLED)
        return set(after.filter(status=Status.SKIPPED).values_list("notification", flat=True))


def _unconfirmed(ids: Collection[UUID], now: datetime) -> set[UUID]:
    """Those that a vendor's receipt could still bring back from the log for a retry."""
    sent = Delivery.history.among("notification", ids).filter(
        status=Status.SENT,
        updated_at__gt=now - RECEIPTS_COME_FOR,
        channel__in=CONFIRMED_BY_VENDOR,
        provider__in=[each.name for each in configured_providers() if each.has_receipts],
        cancelled=False,
    )
    return set(sent.values_list("notification", flat=True))
