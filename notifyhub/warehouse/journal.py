"""Numbering events in commit order, so that a reader can resume from a position.

An event's id and time cannot serve: both are chosen before its commit, which may come after a
reader has passed them. An entry gets its position only after it has committed, under a lock, so a
later commit never gets an earlier position.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from notifyhub.warehouse import sql
from notifyhub.warehouse.models import Journal, JournalEntry

BATCH = 2000
MOST_ENTRIES = 10_000  # in one stretch


class Stretch(NamedTuple):
    after: int
    through: int
    events: int
    at: datetime  # of its last entry


def lock() -> Journal:
    return Journal.objects.select_for_update().get_or_create(pk=1)[0]


def number_entries() -> Journal:
    """Give a position to every entry that committed before this call."""
    while True:
        with transaction.atomic():
            journal = lock()
            if given := sql.run("number", last=journal.numbered, limit=BATCH):
                journal.numbered = max(given)[0]
                journal.save()
        if len(given) < BATCH:
            return journal


def next_stretch(after: int, end: int, size: int | None = None) -> Stretch | None:
    """About `size` events. By default, as many as one short statement can read."""
    size = size or BATCH
    entries = JournalEntry.objects.filter(position__gt=after, position__lte=end)
    rows = entries.order_by("position").values_list("position", "size", "at")
    stretch, events = None, 0
    for position, added, at in rows[: min(size, MOST_ENTRIES)]:
        events += added
        stretch = Stretch(after, position or 0, events, at)
        if events >= size:
            break
    return stretch


def has_passed(position: int, moment: datetime) -> bool:
    """Whether a reader at this position has read what was logged before this moment."""
    times = JournalEntry.objects.order_by("position").values_list("at", flat=True)
    waiting = (*times.filter(position__gt=position)[:1], *times.filter(position=None)[:1])
    return all(at >= moment for at in waiting)


def first_position_at(moment: datetime) -> int:
    """No entry that is numbered after this moment has a lower position."""
    return int(moment.timestamp() * 1_000_000)


def forget(positions: Sequence[int]) -> None:
    sql.run("forget", positions=list(positions))
