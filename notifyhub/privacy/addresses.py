"""A person's email addresses and phone numbers, where they are stored apart from the person."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from notifyhub.callbacks import upkeep
from notifyhub.delivery.submissions import ADDRESS_FIELDS
from notifyhub.privacy.models import ErasedAddress
from preferences.addresses import address_hash
from preferences.models import ConsentChange, Recipient, Suppression

WATCHED_FOR = timedelta(days=30)
# Any other reason was typed by someone, and may name the person.
OUR_REASONS = ("bounced", "complaint", "invalid_address", "stop", "unreachable", "unsubscribed")
ERASED = "erased"


def addresses_of(recipient: Recipient) -> dict[str, str]:
    """By channel."""
    held = {channel: getattr(recipient, field) for channel, field in ADDRESS_FIELDS.items()}
    return {channel: address for channel, address in held.items() if address}


def owners(address: str | OuterRef) -> tuple[QuerySet[Recipient], QuerySet[Recipient]]:
    """Users with this lower-case email, and with this phone: each has an index of its own."""
    by_email = Recipient.objects.alias(mail=Lower("email")).filter(mail=address)
    return by_email, Recipient.objects.filter(phone=address)


@transaction.atomic(savepoint=False)
def forget_addresses(addresses: Collection[str]) -> None:
    hashes, now = sorted({address_hash(address) for address in addresses}), timezone.now()
    ErasedAddress.objects.bulk_create(
        [ErasedAddress(address_hash=key, erased_at=now) for key in hashes],
        update_conflicts=True,
        unique_fields=["address_hash"],
        update_fields=["erased_at"],
    )
    _reduce_to_hashes(Suppression.objects.filter(address_hash__in=hashes))
    _clean_log(ConsentChange.objects.filter(address_hash__in=hashes))
    upkeep.forget(hashes)


@transaction.atomic
def forget_late_mentions(now: datetime) -> None:
    """Suppressions made since an erasure, unless the address is now another user's."""
    watched = ErasedAddress.objects.values("address_hash")
    late = Suppression.objects.filter(address_hash__in=watched).exclude(address="")
    unowned = late.filter(*(~Exists(users) for users in owners(OuterRef("address"))))
    upkeep.forget(list(unowned.values_list("address_hash", flat=True)))
    _reduce_to_hashes(unowned)
    ErasedAddress.objects.filter(erased_at__lt=now - WATCHED_FOR).delete()


def without_name(actor: str) -> str:
    """`staff:NAME` becomes `staff`."""
    return actor.partition(":")[0]


def _reduce_to_hashes(entries: QuerySet[Suppression]) -> None:
    locked = list(entries.select_for_update().order_by("id"))
    for entry in locked:
        entry.address, entry.reason = "", _fixed_reason(entry.reason)
    Suppression.objects.bulk_update(locked, ["address", "reason"])


def _clean_log(log: QuerySet[ConsentChange]) -> None:
    changes = list(log.select_for_update().order_by("id"))
    for change in changes:
        change.actor, change.source = without_name(change.actor), without_name(change.source)
        change.before = change.before and _fixed_reason(change.before)
        change.after = change.after and _fixed_reason(change.after)
    ConsentChange.objects.bulk_update(changes, ["actor", "source", "before", "after"])


def _fixed_reason(reason: str) -> str:
    return reason if reason in OUR_REASONS else ERASED
