"""Numbering events in commit order, so that a reader can resume from a position.

An event's id and time cannot serve: both are chosen before its commit, which may come after a
reader has passed them. An entry gets its position only after it has committed, under a lock, so a
later commit never gets an earlier position.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Max, Q

from notifyhub.core.ids import EPOCH
from notifyhub.warehouse import sql
from notifyhub.warehouse.models import Journal, JournalEntry

BATCH = 2000
MOST_ENTRIES = 10_000  # in one stretch
MOSTLY_ENDED_AFTER = timedelta(days=1)  # from an event until its message ends


class Stretch(NamedTuple):
    after: int
    through: int
    events: int
    at: datetime  # of its last entry
    since: datetime  # the log keeps its events in no earlier partition

    @property
    def parameters(self) -> dict[str, Any]:
        return {"after": self.after, "through": self.through, "since": self.since}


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


def next_stretch(
    after: int, end: int, size: int | None = None, *, summing: bool = False
) -> Stretch | None:
    """About `size` events. By default, as many as one short statement can read.

    For a reader that is `summing`, an entry that has its sums is as much work as one event.
    """
    size = size or BATCH
    entries = JournalEntry.objects.filter(position__gt=after, position__lte=end)
    ordered = entries.annotate(summed=Q(sums__isnull=False)).order_by("position")
    rows = ordered.values_list("position", "size", "at", "since", "summed")
    stretch, events, work = None, 0, 0
    for position, added, at, since, summed in rows[: min(size, MOST_ENTRIES)]:
        events += added
        work += 1 if summing and summed else added
        since = min(since or EPOCH, stretch.since) if stretch else since or EPOCH
        stretch = Stretch(after, position or 0, events, at, since)
        if work >= size:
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
    entries = JournalEntry.objects.filter(position__in=positions)
    if last := entries.aggregate(last=Max("at"))["last"]:
        sql.run("forget", positions=list(positions), soon=last + MOSTLY_ENDED_AFTER)
