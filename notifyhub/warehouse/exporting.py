"""Writing the events that a folder does not have yet, in flat memory and short statements."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from notifyhub.database import replica
from notifyhub.warehouse import journal, sql, totals
from notifyhub.warehouse.folder import opened
from notifyhub.warehouse.models import DailyTotal

EVENTS_A_FILE = 500_000
TOTALS = "daily-totals.jsonl.gz"
LINES = sql.statement("lines").format(events=sql.ALL_EVENTS, subjects=sql.SUBJECTS)
COLUMNS = [column.name for column in DailyTotal._meta.fields if not column.primary_key]


@dataclass(slots=True)
class Exported:
    events: int = 0
    files: list[Path] = field(default_factory=list)
    gap: bool = False  # retention deleted events before they were exported


def export(path: Path) -> Exported:
    """Export new events and the daily totals. After BadFolder or OSError, it is safe to retry."""
    with opened(path) as folder:
        state, result = journal.number_entries(), Exported()
        is_new = folder.is_new
        result.gap = folder.position < state.forgotten
        while journal.next_stretch(folder.position, state.numbered):
            if file := folder.add_events(_pieces(folder.position, state.numbered, result)):
                result.files.append(file)
        if folder.is_new or folder.position < state.forgotten:
            folder.add_events([(state.forgotten, [])])  # so that each gap is reported, and once
        result.gap &= not is_new
        totals.catch_up()
        folder.replace(TOTALS, _totals())
    return result


def _pieces(after: int, end: int, result: Exported) -> Iterator[tuple[int, list[str]]]:
    full_at = result.events + EVENTS_A_FILE
    while result.events < full_at and (stretch := journal.next_stretch(after, end)):
        with replica.reading():  # for each stretch, so that no line predates an erasure
            lines = [line for (line,) in sql.run_text(LINES, stretch.parameters)]
        result.events += len(lines)
        result.gap |= len(lines) < stretch.events
        after = stretch.through
        yield after, lines


def _totals() -> Iterator[dict[str, Any]]:
    for day in DailyTotal.objects.dates("day", "day"):
        for row in DailyTotal.objects.filter(day=day).order_by("id").values(*COLUMNS):
            yield {name: value or None for name, value in row.items()}
