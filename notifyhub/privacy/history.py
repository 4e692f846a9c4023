"""Stopping and emptying a person's messages. Statuses, times and vendors' ids stay."""

from uuid import UUID

from django.db import transaction
from django.db.models.functions import Lower
from django.utils import timezone

from notifyhub.callbacks import upkeep
from notifyhub.delivery.cancelling import cancel
from notifyhub.delivery.changes import Change, locked, write
from notifyhub.delivery.models import Attachment, Delivery, Event, Notification, SearchTerm
from notifyhub.delivery.statuses import Reason, Status
from notifyhub.delivery.submissions import ADDRESS_FIELDS
from notifyhub.privacy.addresses import addresses_of, forget_addresses, owners
from notifyhub.privacy.batches import batches
from preferences.models import Recipient

# `cancel` leaves these as they are, but without an address nothing more can come of them.
UNRESOLVED = (Status.DEAD, Status.UNKNOWN)


def adopt_unowned(recipient: Recipient) -> None:
    """Messages sent with `to` and no user are this person's, if the address is theirs alone."""
    for channel, address in addresses_of(recipient).items():
        if any(users.exclude(pk=recipient.pk).exists() for users in owners(address.lower())):
            continue
        sent = Delivery.objects.alias(to=Lower("address")).filter(to=address.lower())
        unowned = sent.filter(channel=channel, notification__recipient=None)
        for ids in batches(unowned):
            found = Notification.objects.filter(deliveries__in=ids, recipient=None)
            found.update(recipient=recipient)


def erase_messages(recipient: Recipient) -> None:
    for ids in batches(Notification.objects.filter(recipient=recipient)):
        deliveries = Delivery.objects.filter(notification__in=ids)
        cancel(deliveries, "erasure")
        for delivery_ids in batches(deliveries):
            _empty_deliveries(delivery_ids)
        _empty_notifications(ids)
        upkeep.anonymise(ids)


@transaction.atomic
def _empty_deliveries(ids: list[UUID]) -> None:
    deliveries = Delivery.objects.filter(id__in=ids)
    rows = list(locked(deliveries))
    ended = [Change(d, Status.SKIPPED, Reason.CANCELLED) for d in rows if d.status in UNRESOLVED]
    write(ended, timezone.now())
    forget_addresses({d.address for d in rows if d.address and d.channel in ADDRESS_FIELDS})
    # Only starting stores content, and it stores the address too.
    deliveries.exclude(address="").update(address="", content=None, body_hash=None, locale="")
    Event.objects.filter(delivery__in=ids).exclude(detail="").update(detail="")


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
