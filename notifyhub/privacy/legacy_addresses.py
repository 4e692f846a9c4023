"""Addresses in the `to` of version 0.1.0's notifications, whose table has no index for them.

Most are found through a delivery. One pass in the background lists the others.
"""

from datetime import datetime
from uuid import UUID

from notifyhub.core.ids import time_of
from notifyhub.privacy import history, sql
from notifyhub.privacy.batches import batches
from notifyhub.privacy.models import ErasedAddress, LegacyAddress
from notifyhub.privacy.table_scans import TableScan, ids_in, take_turns
from preferences.addresses import address_hash

BATCH = 5000


def list_addresses(now: datetime, seconds: float) -> bool:
    """Returns whether more is left."""
    ids = ids_in("legacy_notification", now)
    return take_turns([TableScan("legacy addresses", ids, _list, None, BATCH)], now, seconds)


def erase_late_finds() -> None:
    """Erase the messages that were listed only after their address had been erased."""
    for hashes in batches(ErasedAddress.objects.all()):
        if found := list(LegacyAddress.objects.filter(address_hash__in=hashes)):
            erased = ErasedAddress.objects.in_bulk({each.address_hash for each in found})
            history.erase_messages(
                each.notification_id
                for each in found
                if (address := erased.get(each.address_hash))
                and time_of(each.notification_id) < address.erased_at
            )


def _list(ids: list[UUID]) -> None:
    LegacyAddress.objects.bulk_create(
        LegacyAddress(notification_id=id, address_hash=address_hash(address))
        for id, address in sql.run("undelivered_addresses", first=ids[0], last=ids[-1])
    )
