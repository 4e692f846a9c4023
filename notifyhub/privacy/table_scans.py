"""Resumable scans of a table in key order, in one short transaction for each batch."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from notifyhub.core.ids import first_id_at
from notifyhub.delivery.log.partitions import Span
from notifyhub.privacy import sql
from notifyhub.privacy.models import ScanCursor

BATCH = 500

# Up to so many keys, in order, after a given one or, if that is empty, from the first.
Keys = Callable[[str, int], list[Any]]


@dataclass(frozen=True, slots=True)
class TableScan:
    name: str
    keys: Keys
    act: Callable[[list[Any]], object]  # takes a batch of keys, and handles those that are due
    # how often the scan restarts, for rows it skipped; None for never
    rescan_after: timedelta | None
    batch: int = BATCH


def keys_of(rows: QuerySet[Any], key: str = "pk") -> Keys:
    """Filter the rows by the key alone, so that a batch reads no more than its size."""

    def keys(after: str, limit: int) -> list[Any]:
        rest = rows.filter(**{f"{key}__gt": after}) if after else rows
        return list(rest.order_by(key).values_list(key, flat=True)[:limit])

    return keys


def ids_in(table: str, before: datetime, span: Span | None = None) -> Keys:
    """The ids that were made before this time, in a table or in one of its partitions."""
    within = f"AND ended_at >= '{span.start}' AND ended_at < '{span.end}'" if span else ""
    query = (
        f"SELECT id FROM {table} WHERE id > %(after)s AND id < %(before)s {within}"
        " ORDER BY id LIMIT %(limit)s"
    )

    def keys(after: str, limit: int) -> list[UUID]:
        bounds = {"after": after or UUID(int=0), "before": first_id_at(before), "limit": limit}
        return [id for (id,) in sql.run_text(query, bounds)]

    return keys


def take_turns(scans: Iterable[TableScan], now: datetime, seconds: float) -> bool:
    """Run a batch of each scan in turn. Returns whether more is left.

    It sleeps for as long as it works, so that it uses at most half of one connection.
    """
    stop_at, unfinished = time.monotonic() + seconds, list(scans)
    while unfinished and (began := time.monotonic()) < stop_at:
        unfinished = [scan for scan in unfinished if _step(scan, now)]
        if unfinished:
            time.sleep(time.monotonic() - began)
    return bool(unfinished)


@transaction.atomic
def _step(scan: TableScan, now: datetime) -> bool:
    """Returns whether there is more to do."""
    cursors = ScanCursor.objects.select_for_update()
    cursor, _ = cursors.get_or_create(name=scan.name, defaults={"lap_began_at": now})
    if keys := scan.keys(cursor.key, scan.batch):
        scan.act(keys)
        cursor.key = str(keys[-1])
    more = len(keys) == scan.batch
    if not more and scan.rescan_after and now - cursor.lap_began_at >= scan.rescan_after:
        cursor.key, cursor.lap_began_at, more = "", now, True
    cursor.save()
    return more
