"""Settling deliveries that no receipt has settled, by what can be known and never blindly."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from notifyhub.delivery import hook_uptime, sql, verdicts
from notifyhub.delivery.changes import Change, locked, write
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.receipts import store_receipts
from notifyhub.delivery.sensitive import earlier_hashes, keyed_hash
from notifyhub.delivery.statuses import Reason, Status
from notifyhub.delivery.waking import wake
from notifyhub.durations import format_duration
from notifyhub.providers import breaker
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.receipts import LookupFailed, Receipt
from notifyhub.providers.routing import provider_named

BATCH = 20
WORK_FOR = 10.0  # seconds, after which other background work gets its turn
LOOK_AGAIN = timedelta(seconds=30)  # should this process die, or the vendor not answer
AFTER_A_GAP = 3  # times the wait: a receipt that met the gap comes when its vendor tries again
CLOCK_SKEW = timedelta(seconds=10)
GIVE_UP_AFTER = timedelta(hours=24)


def overdue(now: datetime) -> QuerySet[Delivery]:
    return Delivery.objects.filter(status__in=(Status.UNKNOWN, Status.SENT), check_at__lte=now)


def seek() -> None:
    breaker.ask_vendors(timezone.now())
    stop_at = time.monotonic() + WORK_FOR
    silent: set[str] = set()  # one timeout for a vendor that is down, not one for each message
    while time.monotonic() < stop_at and (deliveries := _take(timezone.now())):
        for delivery in deliveries:
            provider = provider_named(delivery.provider)
            now = timezone.now()
            if now - (delivery.started_at or now) > GIVE_UP_AFTER or provider is None:
                _give_up(delivery)
            elif provider.name not in silent:
                try:
                    examine = _poll if delivery.status == Status.SENT else _settle
                    examine(delivery, provider, now)
                except LookupFailed:
                    silent.add(provider.name)


@sql.by_index()
def _take(now: datetime) -> Sequence[Delivery]:
    due = overdue(now).select_for_update(of=["self"], skip_locked=True).defer("content")
    due = due.select_related("notification").order_by("check_at")
    # Someone is waiting for an unknown one; a poll only completes the record.
    deliveries = list(due.filter(status=Status.UNKNOWN)[:BATCH]) or list(due[:BATCH])
    Delivery.objects.filter(id__in=[d.id for d in deliveries]).update(check_at=now + LOOK_AGAIN)
    return deliveries


def _settle(delivery: Delivery, provider: Adapter, now: datetime) -> None:
    started_at, wait = delivery.started_at or now, provider.options.receipt_wait
    known = [f"No receipt came in {format_duration(wait)}"]
    if provider.can_look_up:
        if receipt := _find(delivery, provider, started_at, now):
            store_receipts(provider, [receipt])
            return
        known.append(f"{provider.name} lists no such message")
    if not provider.has_receipts:
        known = [f"{provider.name} gives no receipts, so it may arrive twice if it is sent again"]
    elif hook_uptime.up_throughout(started_at, started_at + wait):
        known.append("our hooks were up throughout")
    elif hook_uptime.listened_for(longer := wait * AFTER_A_GAP, started_at):
        known.append(f"our hooks were down for a time, and then up for {format_duration(longer)}")
    else:
        _still_as_read(delivery).update(check_at=now + min(wait / 4, LOOK_AGAIN))
        return
    change = Change(delivery, detail="; ".join(known) + ".")
    _decide(verdicts.resend_or_park(change, provider, now))
    wake(delivery.queue)


def _says(delivery: Delivery, body: str) -> bool:
    return delivery.body_hash in (keyed_hash(body), *earlier_hashes(body))


def _find(delivery: Delivery, provider: Adapter, since: datetime, now: datetime) -> Receipt | None:
    """The same text to the same number at that time, which is no other delivery's."""
    listed = provider.find(delivery.address, since - CLOCK_SKEW, now + CLOCK_SKEW)
    # A vendor that is told not to keep bodies lists them empty.
    alike = [f.receipt for f in listed if not f.body or _says(delivery, f.body)]
    taken = Delivery.objects.filter(message_id__in=[receipt.message_id for receipt in alike])
    others = set(taken.exclude(message_id="").values_list("message_id", flat=True))
    others |= set(delivery.events.values_list("message_id", flat=True))  # its earlier attempts
    ours = next((receipt for receipt in alike if receipt.message_id not in others), None)
    return ours and _as_ours(ours, delivery, f"Found in {provider.name}'s list of messages.")


def _poll(delivery: Delivery, provider: Adapter, now: datetime) -> None:
    if receipt := provider.poll(delivery.message_id):
        store_receipts(provider, [_as_ours(receipt, delivery, f"{provider.name} was asked.")])
    # Some carriers never confirm, so each wait is three times all the waiting before it.
    wait = max((now - (delivery.started_at or now)) * 3, provider.options.receipt_wait)
    _still_as_read(delivery).update(check_at=now + wait)


def _as_ours(receipt: Receipt, delivery: Delivery, how: str) -> Receipt:
    return replace(receipt, delivery_id=delivery.id, detail=f"{how} {receipt.detail}".strip())


def _give_up(delivery: Delivery) -> None:
    if delivery.status == Status.SENT:
        _still_as_read(delivery).update(check_at=None)
    else:
        detail = "No evidence could be had either way."
        _decide(Change(delivery, Status.DEAD, Reason.OUTCOME_UNKNOWN, detail))


@transaction.atomic
def _decide(change: Change) -> None:
    if locked(_still_as_read(change.delivery)):  # a receipt may have come while we were asking
        write([change], timezone.now())


def _still_as_read(delivery: Delivery) -> QuerySet[Delivery]:
    return Delivery.objects.filter(id=delivery.id, status=delivery.status, lease=delivery.lease)
