"""Stopping and emptying a person's messages. Statuses, times and vendors' ids stay."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Lower
from django.utils import timezone

from notifyhub.callbacks import maintenance
from notifyhub.callbacks.models import OutboxEntry
from notifyhub.delivery import sql
from notifyhub.delivery.intake.submissions import CONTACT_CHANNELS
from notifyhub.delivery.models import Attachment, Delivery, Event, Notification, SearchTerm
from notifyhub.delivery.operations.cancel import cancel
from notifyhub.delivery.queue.transitions import Change, locked, write
from notifyhub.delivery.statuses import Reason, Status
from notifyhub.privacy.addresses import forget_addresses
from notifyhub.privacy.batches import batches, update
from notifyhub.privacy.identifying import deliveries_to
from notifyhub.privacy.notes import redact
from preferences.identity import Identity
from preferences.models import Recipient

# `cancel` leaves these statuses alone, but they cannot be resolved once the address is gone.
UNRESOLVED = (Status.DEAD, Status.UNKNOWN)


def erase_messages(notifications: QuerySet[Notification]) -> None:
    for ids in batches(notifications):
        deliveries = Delivery.objects.filter(notification__in=ids)
        cancel(deliveries, "erasure")
        for delivery_ids in batches(deliveries):
            _empty_deliveries(delivery_ids)
        maintenance.anonymise(ids)
        _empty_notifications(ids)  # last, because a retry finds some of them by `to`


def erase_by_address(recipient: Recipient, identity: Identity) -> None:
    """Erase messages that went to the person's addresses but are not linked to their user.

    A message with no user is linked to them, and is erased with the rest of their history.
    """
    for address in identity.addresses:
        addressed = _addressed_to(address)
        update(addressed.filter(recipient=None), recipient=recipient)
        erase_messages(addressed.exclude(recipient=recipient))
        for ids in batches(deliveries_to(address).exclude(notification__recipient=recipient)):
            _unaddress(ids, identity)


def _addressed_to(address: str) -> QuerySet[Notification]:
    """Notifications whose `to` has the address, even those with no delivery on its channel."""
    given = Lower(KT("to__email" if "@" in address else "to__phone"))
    return Notification.objects.alias(given=given).filter(to__isnull=False, given=address)


@transaction.atomic
def _unaddress(ids: list[UUID], identity: Identity) -> None:
    """Remove the address from an earlier owner's messages. Unsent ones use their new address."""
    deliveries = Delivery.objects.filter(id__in=ids)
    rows = list(locked(deliveries))
    redact(deliveries, ["content"], identity)
    redact(Event.objects.filter(delivery__in=ids), ["detail"], identity)
    news = OutboxEntry.objects.filter(subject__in={row.notification_id for row in rows})
    redact(news, ["data"], identity)
    deliveries.update(address="")


@transaction.atomic
def _empty_deliveries(ids: list[UUID]) -> None:
    deliveries = Delivery.objects.filter(id__in=ids)
    rows = list(locked(deliveries))
    ended = [Change(d, Status.SKIPPED, Reason.CANCELLED) for d in rows if d.status in UNRESOLVED]
    write(ended, timezone.now())
    addresses = {d.address.lower() for d in rows if d.address and d.channel in CONTACT_CHANNELS}
    # Content is stored with the address when a send starts, so rows with no address have none.
    deliveries.exclude(address="").update(address="", content=None, body_hash=None, locale="")
    Event.objects.filter(delivery__in=ids).exclude(detail="").update(detail="")
    # An address that other messages still go to is someone else's.
    in_use = sql.run("addresses_used", addresses=list(addresses), channels=CONTACT_CHANNELS)
    forget_addresses(addresses - {address for (address,) in in_use})


@transaction.atomic
def _empty_notifications(ids: list[UUID]) -> None:
    notifications = Notification.objects.filter(id__in=ids)
    list(notifications.select_for_update().order_by("id").values_list("id"))
    Attachment.objects.filter(notification__in=ids).delete()
    SearchTerm.objects.filter(notification__in=ids).delete()
    notifications.update(
        idempotency_key="",
        to=None,
        data={},
        secrets={},  # marks them as erased, so that no receipt can ask for another attempt
        secrets_check_at=None,
        locale="",
        collapse_key="",
        attachment_bytes=None,
        digest=None,
    )
