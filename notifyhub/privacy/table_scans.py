"""Resumable scans of a table in key order, in one short transaction for each batch."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from notifyhub.privacy.models import ScanCursor

BATCH = 500


@dataclass(frozen=True, slots=True)
class TableScan:
    name: str
    rows: QuerySet[Any]  # filtered by the key alone, so that a batch reads no more than its size
    act: Callable[[list[Any]], object]  # takes a batch of keys, and handles those that are due
    rescan_after: (
        timedelta | None
    )  # how often the scan restarts, for rows it skipped; None for never
    key: str = "pk"
    batch: int = BATCH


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
    rows = scan.rows.filter(**{f"{scan.key}__gt": cursor.key}) if cursor.key else scan.rows
    if keys := list(rows.order_by(scan.key).values_list(scan.key, flat=True)[: scan.batch]):
        scan.act(keys)
        cursor.key = str(keys[-1])
    more = len(keys) == scan.batch
    if not more and scan.rescan_after and now - cursor.lap_began_at >= scan.rescan_after:
        cursor.key, cursor.lap_began_at, more = "", now, True
    cursor.save()
    return more
