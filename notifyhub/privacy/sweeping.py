"""Resumable scans of a table in key order, in one short transaction for each batch."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from notifyhub.privacy.models import Bookmark

BATCH = 500


@dataclass(frozen=True, slots=True)
class Sweep:
    name: str
    rows: QuerySet[Any]  # filtered by the key alone, so that a batch reads no more than its size
    act: Callable[[list[Any]], object]  # takes a batch of keys, and handles those that are due
    lap: timedelta | None  # how often the scan restarts, for rows it skipped; None for never
    key: str = "pk"
    batch: int = BATCH


def take_turns(sweeps: Iterable[Sweep], now: datetime, seconds: float) -> bool:
    """Run a batch of each scan in turn. Returns whether more is left.

    It sleeps for as long as it works, so that it uses at most half of one connection.
    """
    stop_at, unfinished = time.monotonic() + seconds, list(sweeps)
    while unfinished and (began := time.monotonic()) < stop_at:
        unfinished = [sweep for sweep in unfinished if _step(sweep, now)]
        if unfinished:
            time.sleep(time.monotonic() - began)
    return bool(unfinished)


@transaction.atomic
def _step(sweep: Sweep, now: datetime) -> bool:
    """Returns whether there is more to do."""
    bookmarks = Bookmark.objects.select_for_update()
    bookmark, _ = bookmarks.get_or_create(name=sweep.name, defaults={"lap_began_at": now})
    rows = sweep.rows.filter(**{f"{sweep.key}__gt": bookmark.key}) if bookmark.key else sweep.rows
    if keys := list(rows.order_by(sweep.key).values_list(sweep.key, flat=True)[: sweep.batch]):
        sweep.act(keys)
        bookmark.key = str(keys[-1])
    more = len(keys) == sweep.batch
    if not more and sweep.lap and now - bookmark.lap_began_at >= sweep.lap:
        bookmark.key, bookmark.lap_began_at, more = "", now, True
    bookmark.save()
    return more
