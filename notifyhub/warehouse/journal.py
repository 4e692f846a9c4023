"""The events in an order that a reader can keep its place in.

Neither an event's id nor its time will do: both are chosen before its commit, which may come
any time later, behind a reader's back. An entry gets its position only after it has committed,
under a lock, so whatever is numbered later comes later.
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
    """Everything that had committed before this call then has a position."""
    while True:
        with transaction.atomic():
            journal = lock()
            if given := sql.run("number", last=journal.numbered, limit=BATCH):
                journal.numbered = max(given)[0]
                journal.save()
        if len(given) < BATCH:
            return journal


def next_stretch(after: int, end: int) -> Stretch | None:
    """About as many events as one short statement can read."""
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
