"""Receipts, which come in any order, twice or days late. Status never moves backwards."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Lower
from django.utils import timezone

from notifyhub.delivery import verdicts
from notifyhub.delivery.changes import Change, locked, storable, write
from notifyhub.delivery.models import Delivery, Event, EventKind
from notifyhub.delivery.sensitive import scrub, secrets_erased
from notifyhub.delivery.statuses import ARRIVED, OPEN, WAITING, Reason, Status
from notifyhub.providers import breaker
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.receipts import Inbound, Keyword, Receipt, Report
from preferences.consent import Origin
from preferences.models import Channel, Scope, Suppression
from preferences.suppressions import lift, opt_out, suppress, suppression, suppressions_of

TAKEN = (Report.ACCEPTED, Report.DEFERRED)
REACHED = (Report.DELIVERED, Report.OPENED, Report.CLICKED, Report.COMPLAINED, Report.UNSUBSCRIBED)
FAILURES = {
    Report.RETRY: Reason.REJECTED,
    Report.MISCONFIGURED: Reason.REJECTED,
    Report.REJECTED: Reason.REJECTED,
    Report.UNREACHABLE: Reason.REJECTED,
    Report.BOUNCED: Reason.BOUNCED,
    Report.OPTED_OUT: Reason.OPTED_OUT,
}
BILLED_ATTEMPTS = 3  # the vendor charges for each message that it took and could not deliver
UNREACHABLE_TIMES = 3  # in a row, before a number counts as dead


@transaction.atomic
def store_receipts(
    provider: Adapter | None, receipts: Sequence[Receipt], channel: str = Channel.PUSH
) -> None:
    """Receipts from a vendor or, with no provider, from the app about that `channel`."""
    now = timezone.now()
    ids = _delivery_ids(provider, receipts)
    found = Delivery.objects.filter(id__in=ids, channel=provider.channel if provider else channel)
    deliveries = {row.id: row for row in locked(found.select_related("notification"))}
    history = defaultdict(list)
    for event in Event.objects.filter(delivery__in=deliveries, kind=EventKind.RECEIPT):
        history[event.delivery_id].append((event.receipt_key, event.result, event.message_id))

    changes, fresh = [], []
    for receipt, delivery_id in zip(receipts, ids, strict=True):
        delivery = deliveries.get(delivery_id) if delivery_id else None
        if delivery:
            key, past = storable(receipt.key), history[delivery.id]
            if any(key == seen for seen, _, _ in past):
                continue
            lost = {message_id for _, report, message_id in past if report in FAILURES}
            changes.append(_follow(delivery, provider, receipt, lost, now))
            past.append((key, receipt.report, receipt.message_id))
        fresh.append((receipt, storable(delivery.address if delivery else "") or receipt.address))
    write(changes, now)
    if provider:
        _learn(provider, fresh, now)


@transaction.atomic
def store_replies(provider: Adapter, replies: Iterable[Inbound]) -> None:
    origin = Origin("user", f"sms:{provider.name}")
    for reply in replies:
        if reply.keyword == Keyword.STOP:
            suppress([opt_out(Channel.SMS, reply.address, provider=provider.name)], origin)
        else:
            lift(suppressions_of(reply.address).filter(sender=provider.name), origin)


def _delivery_ids(provider: Adapter | None, receipts: Sequence[Receipt]) -> list[UUID | None]:
    """By our id, else the vendor's. A late bounce may have neither: it goes to the last email."""
    sent = Delivery.objects.filter(provider=provider.name if provider else "")
    nameless = [receipt for receipt in receipts if not receipt.delivery_id]
    vendor_ids = [storable(receipt.message_id) for receipt in nameless if receipt.message_id]
    known = sent.filter(message_id__in=vendor_ids).exclude(message_id="")
    by_vendor_id = dict(known.values_list("message_id", "id"))
    bounces = {r: storable(r.address).lower() for r in nameless if _is_bare_bounce(r)}
    emails = sent.filter(channel=Channel.EMAIL).annotate(to=Lower("address"))
    latest = emails.filter(to__in=bounces.values()).order_by("to", "-id").distinct("to")
    by_address = dict(latest.values_list("to", "id"))
    return [
        r.delivery_id or by_vendor_id.get(r.message_id) or by_address.get(bounces.get(r, ""))
        for r in receipts
    ]


def _is_bare_bounce(receipt: Receipt) -> bool:
    return receipt.report == Report.BOUNCED and bool(receipt.address) and not receipt.message_id


def _follow(
    delivery: Delivery, provider: Adapter | None, receipt: Receipt, lost: set[str], now: datetime
) -> Change:
    """`lost` holds the vendor's ids of attempts that earlier receipts said had failed."""
    report = receipt.report
    change = Change(
        delivery,
        detail=scrub(receipt.detail, delivery.notification) if delivery.address else "",
        kind=EventKind.RECEIPT,
        provider=provider.name if provider else "",
        result=report,
        code=receipt.code,
        message_id=receipt.message_id,
        receipt_key=receipt.key,
    )
    if report in REACHED:
        if delivery.status not in (Status.DELIVERED, Status.FAILED):
            change.status = Status.DELIVERED
    elif report in TAKEN:
        stale = receipt.message_id in lost or (lost and delivery.status in WAITING)
        if delivery.status not in (*ARRIVED, Status.FAILED) and not stale:
            verdicts.sent(change, provider, now)
    elif report == Report.BOUNCED and delivery.reason != Reason.BOUNCED:
        change.status, change.reason = Status.FAILED, Reason.BOUNCED
    elif _concerns_latest_attempt(delivery, change, lost):
        if _may_retry(delivery, report):
            verdicts.retry(change, now)
        else:
            change.status, change.reason = Status.FAILED, FAILURES[report]
    if change.status:  # the next receipt of this batch must see it
        delivery.status, delivery.reason = change.status, change.reason
        delivery.provider = change.provider or delivery.provider
        delivery.message_id = change.message_id = change.message_id or delivery.message_id
    return change


def _concerns_latest_attempt(delivery: Delivery, change: Change, lost: set[str]) -> bool:
    undecided = delivery.status in (*OPEN, Status.SENT) or delivery.reason == Reason.OUTCOME_UNKNOWN
    same_message = not (delivery.message_id and change.message_id) or (
        delivery.message_id == change.message_id
    )
    same_message |= delivery.attempts == 1 and not lost  # another part of a long SMS
    same_provider = delivery.provider == change.provider
    return undecided and same_provider and same_message and change.message_id not in lost


def _may_retry(delivery: Delivery, report: Report) -> bool:
    if secrets_erased(delivery.notification):
        return False
    if report == Report.RETRY:
        return delivery.attempts < min(BILLED_ATTEMPTS, verdicts.retry_policy(delivery).attempts)
    return report == Report.MISCONFIGURED


def _learn(provider: Adapter, receipts: Sequence[tuple[Receipt, str]], now: datetime) -> None:
    """What receipts say of addresses holds also when we do not know the message."""
    entries = [
        entry
        for receipt, address in receipts
        if 0 < len(address) <= 254 and (entry := _suppression(provider, receipt, storable(address)))
    ]
    if entries:
        suppress(entries, Origin(f"provider:{provider.name}", "receipt"))
    if codes := [r.code for r, _ in receipts if r.report == Report.MISCONFIGURED]:
        # Afterwards: workers lock a provider's state before deliveries, and we hold deliveries.
        transaction.on_commit(
            lambda: breaker.misconfigured(provider.name, storable(codes[-1]), now)
        )


def _suppression(provider: Adapter, receipt: Receipt, address: str) -> Suppression | None:
    channel = provider.channel
    match receipt.report:
        case Report.BOUNCED:
            return suppression(channel, address, reason="bounced")
        case Report.COMPLAINED:
            return suppression(channel, address, reason="complaint", scope=Scope.MARKETING)
        case Report.OPTED_OUT | Report.UNSUBSCRIBED:
            return opt_out(channel, address, provider=provider.name)
        case Report.UNREACHABLE if _stays_unreachable(channel, address):
            return suppression(channel, address, reason="unreachable")
    return None


def _stays_unreachable(channel: str, address: str) -> bool:
    ended = Delivery.objects.filter(channel=channel, status__in=(*ARRIVED, Status.FAILED))
    latest = ended.annotate(to=Lower("address")).filter(to=address.lower()).order_by("-id")
    reports = Event.objects.filter(
        delivery__in=list(latest.values_list("id", flat=True)[:UNREACHABLE_TIMES]),
        result=Report.UNREACHABLE,
    )
    return len(set(reports.values_list("delivery", flat=True))) == UNREACHABLE_TIMES
