"""Deleting data past its retention period. Consent, opt-outs and suppressions never expire.

Ids begin with their time, so the old rows of a table are a range of its primary key, and the
tables that take every message's writes need no index for this.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet

from notifyhub.campaigns.models import Location, LocationKind
from notifyhub.catalog.current import current_catalog
from notifyhub.core import time_slices
from notifyhub.core.ids import first_id_at
from notifyhub.delivery.models import CapUse, Digest, Notification
from notifyhub.inbox.models import Message
from notifyhub.privacy import purge
from notifyhub.privacy.models import DeferredPurge
from notifyhub.privacy.periods import read_periods
from notifyhub.privacy.table_scans import TableScan, take_turns
from notifyhub.warehouse import journal, totals
from notifyhub.warehouse.models import Journal, JournalEntry
from preferences.devices import disable_tokens
from preferences.models import Device

WORK_FOR = 40.0  # seconds in each minute, half of them spent sleeping
COUNTED_WITHIN = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Period:
    now: datetime
    length: timedelta

    @property
    def start(self) -> datetime:
        return self.now - self.length

    @property
    def slack(self) -> timedelta:
        """The tolerance on the period's end, and the time between repeated scans."""
        return min(self.length / 10, timedelta(days=1))

    def older(self, model: type[Model]) -> QuerySet[Any]:
        return model._default_manager.filter(pk__lt=first_id_at(self.start))


def apply(now: datetime, seconds: float = WORK_FOR) -> bool:
    """Safe to stop at any point, and to run twice at once. Returns whether more is left."""
    periods = {kind: Period(now, length) for kind, length in read_periods().items()}
    scans = [scan for kind in periods for scan in SCANS[kind](periods[kind])]
    return take_turns(scans, now, seconds)


def _content(period: Period) -> Iterator[TableScan]:
    def clear(ids: list[UUID]) -> None:
        purge.clear_content(ids, period.start + period.slack)

    # Emptied rows stay, so a rescan would read weeks of them. Skipped rows are listed instead.
    yield TableScan("content", period.older(Notification), clear, rescan_after=None)
    yield TableScan("holdovers", period.older(DeferredPurge), clear, period.slack)
    yield TableScan(
        "digest samples",
        period.older(Digest),
        lambda ids: purge.clear_digests(ids, period.start),
        period.slack,
    )


def _log(period: Period) -> Iterator[TableScan]:
    if not totals.have_passed(period.now - COUNTED_WITHIN):  # count events before deleting
        totals.catch_up(time_slices.SLICE)
        if not totals.have_passed(period.now - COUNTED_WITHIN):
            return
    summed = Journal.objects.values_list("summed", flat=True).first()
    if summed is not None and not journal.has_passed(summed, period.start + period.slack):
        return  # the metrics have yet to count events that would be deleted
    catalog, start, rescan_after = current_catalog(fresh=True), period.start, period.slack
    cooldown = max((t.cooldown for t in catalog.types.values() if t.cooldown), default=timedelta())
    capped = Period(period.now, max([period.length, *(cap.per for cap in catalog.caps)]))
    yield TableScan(
        "log",
        period.older(Notification),
        lambda ids: purge.delete_log(ids, start, start + rescan_after, period.now - cooldown),
        rescan_after,
    )
    yield TableScan(
        "digests", period.older(Digest), lambda ids: purge.delete_digests(ids, start), rescan_after
    )
    yield _deleting("caps", capped.older(CapUse), rescan_after, at__lt=capped.start)
    entries = JournalEntry.objects.filter(position__lt=journal.first_position_at(start))
    yield TableScan("journal", entries, journal.forget, rescan_after, key="position", batch=100)


def _inbox(period: Period) -> Iterator[TableScan]:
    yield _deleting("inbox", period.older(Message), period.slack, created_at__lt=period.start)


def _locations(period: Period) -> Iterator[TableScan]:
    rows = Location.objects.all()
    yield _deleting("locations", rows, period.slack, kind=LocationKind.LAST, at__lt=period.start)


def _places(period: Period) -> Iterator[TableScan]:
    rows, kinds = Location.objects.all(), (LocationKind.HOME, LocationKind.WORK)
    yield _deleting("places", rows, period.slack, kind__in=kinds, at__lt=period.start)


def _devices(period: Period) -> Iterator[TableScan]:
    def retire(ids: list[int]) -> None:
        unseen = Device.objects.filter(id__in=ids, active=True, last_seen_at__lt=period.start)
        disable_tokens(dict.fromkeys(unseen.values_list("token", flat=True), period.start))

    yield TableScan("devices", Device.objects.all(), retire, period.slack)


def _deleting(name: str, rows: QuerySet[Any], rescan_after: timedelta, **due: object) -> TableScan:
    def delete(keys: list[Any]) -> None:
        # Locked rows are left for the next scan, so that nothing waits or deadlocks.
        free = rows.filter(pk__in=keys, **due).select_for_update(skip_locked=True)
        rows.filter(pk__in=list(free.values_list("pk", flat=True))).delete()

    return TableScan(name, rows, delete, rescan_after)


SCANS = {
    "content": _content,
    "log": _log,
    "inbox": _inbox,
    "locations": _locations,
    "places": _places,
    "devices": _devices,
}
