"""Numbering events in commit order, so that a reader can resume from a position.

An event's id and time cannot serve: both are chosen before its commit, which may come after a
reader has passed them. An entry gets its position only after it has committed, under a lock, so a
later commit never gets an earlier position.
"""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction

from notifyhub.warehouse import sql
from notifyhub.warehouse.models import Journal, JournalEntry

BATCH = 2000


class Stretch(NamedTuple):
    after: int
    through: int
    events: int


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


def next_stretch(after: int, end: int) -> Stretch | None:
    """The next range of positions, with about as many events as one short statement can read."""
    entries = JournalEntry.objects.filter(position__gt=after, position__lte=end).order_by(
        "position"
    )
    through, events = after, 0
    for position, size in entries.values_list("position", "size")[:BATCH]:
        through, events = position or 0, events + size
        if events >= BATCH:
            break
    return Stretch(after, through, events) if events else None


def forget(positions: Sequence[int]) -> None:
    sql.run("forget", positions=list(positions))
