"""A person's email addresses and phone numbers, where they are stored apart from the person."""

from collections.abc import Collection
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from notifyhub.callbacks import maintenance
from notifyhub.privacy.batches import batches
from notifyhub.privacy.identifying import taken_addresses
from notifyhub.privacy.models import ErasedAddress
from preferences.addresses import address_hash
from preferences.models import ConsentChange, FormerAddress, Suppression

WATCHED_FOR = timedelta(days=30)
# Any other reason was typed by someone, and may name the person.
OUR_REASONS = ("bounced", "complaint", "invalid_address", "stop", "unreachable", "unsubscribed")
ERASED = "erased"


@transaction.atomic(savepoint=False)
def forget_addresses(addresses: Collection[str]) -> None:
    """Erase these addresses, except any that a user has now."""
    lowered = {address.lower() for address in addresses}
    unowned = lowered - taken_addresses(lowered)
    hashes, now = sorted(map(address_hash, unowned)), timezone.now()
    ErasedAddress.objects.bulk_create(
        [ErasedAddress(address_hash=key, erased_at=now) for key in hashes],
        update_conflicts=True,
        unique_fields=["address_hash"],
        update_fields=["erased_at"],
    )
    FormerAddress.objects.filter(address__in=unowned).delete()
    _forget(hashes)


@transaction.atomic
def forget_late_mentions() -> None:
    """Erase addresses from suppressions made since the erasure, unless a user has them now."""
    for watched in batches(ErasedAddress.objects.all()):
        late = Suppression.objects.filter(address_hash__in=watched).exclude(address="")
        if addresses := {*late.values_list("address", flat=True)}:
            _forget([address_hash(each) for each in addresses - taken_addresses(addresses)])


def stop_watching(now: datetime) -> None:
    ErasedAddress.objects.filter(erased_at__lt=now - WATCHED_FOR).delete()


def without_name(actor: str) -> str:
    """`staff:NAME` becomes `staff`."""
    return actor.partition(":")[0]


def _forget(hashes: Collection[UUID]) -> None:
    _reduce_to_hashes(Suppression.objects.filter(address_hash__in=hashes))
    _clean_log(ConsentChange.objects.filter(address_hash__in=hashes))
    maintenance.forget(hashes)


def _reduce_to_hashes(entries: QuerySet[Suppression]) -> None:
    locked = list(entries.select_for_update().order_by("id"))
    for entry in locked:
        entry.address, entry.reason, entry.erased = "", _fixed_reason(entry.reason), True
    Suppression.objects.bulk_update(locked, ["address", "reason", "erased"])


def _clean_log(log: QuerySet[ConsentChange]) -> None:
    changes = list(log.select_for_update().order_by("id"))
    for change in changes:
        change.actor, change.source = without_name(change.actor), without_name(change.source)
        change.before = change.before and _fixed_reason(change.before)
        change.after = change.after and _fixed_reason(change.after)
    ConsentChange.objects.bulk_update(changes, ["actor", "source", "before", "after"])


def _fixed_reason(reason: str) -> str:
    return reason if reason in OUR_REASONS else ERASED
