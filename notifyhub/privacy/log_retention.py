"""Which of the log's partitions to make, to drop, and to empty row by row."""

import math
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from notifyhub.delivery.log import partitions
from notifyhub.delivery.log.partitions import CONTENT, KEYS, MESSAGES, Group, Span
from notifyhub.privacy import sql
from notifyhub.privacy.models import LegacyAddress, ScanCursor
from notifyhub.privacy.periods import Period
from notifyhub.privacy.table_scans import TableScan, ids_in
from notifyhub.sequences.models import EVENTS

LEGACY = ("legacy_notification", "legacy_delivery", "legacy_event")
KINDS = {MESSAGES: "log", CONTENT: "content", KEYS: "log"}
# A partition goes whole only if the period is this many times as long as it is wide.
WIDTHS_IN_A_PERIOD = 7
ROW_BY_ROW = {
    MESSAGES: {"log_notification": "delete_from_log", "log_delivery": "delete_compact"},
    CONTENT: {"log_content": "delete_content"},
}


def make_partitions(periods: Mapping[str, Period], now: datetime) -> None:
    for group, kind in (*KINDS.items(), (EVENTS, "log")):
        partitions.make_ahead(group, now, periods[kind].length if kind in periods else None)


def locks_to_read_all(periods: Mapping[str, Period]) -> int:
    """What a query over the whole log will take once the log is as long as its periods."""
    total = 0
    for group, kind in KINDS.items():
        count = len(partitions.spans(group))
        if period := periods.get(kind):
            width = timedelta(days=partitions.width_for(group, period.length))
            count = max(count, math.ceil((period.length + partitions.AHEAD) / width) + 1)
        total += count * partitions.locks_for_each(group)
    return total


def drop_past(group: Group, period: Period) -> list[str]:
    return _drop(group, [span for span in partitions.spans(group) if span.end <= period.start])


def drop_messages(period: Period, cooled_since: datetime) -> list[str]:
    past = [span for span in partitions.spans(MESSAGES) if span.end <= period.start]
    dropped = _drop(MESSAGES, [span for span in past if not _holds_cooldown(span, cooled_since)])
    left = partitions.spans(MESSAGES)
    keys = [span for span in partitions.spans(KEYS) if span.end <= period.start]
    dropped += _drop(KEYS, [span for span in keys if not any(map(span.overlaps, left))])
    [(is_spent,)] = sql.run("legacy_is_spent", before=min(period.start, cooled_since))
    tables = ", ".join([*LEGACY, LegacyAddress._meta.db_table])
    if is_spent and partitions.run_alone(LEGACY, f"TRUNCATE {tables}"):
        dropped += LEGACY
    return dropped


def gone_before(group: Group, period: Period) -> datetime:
    """These tables have no row that ended earlier, or are about to have none."""
    whole = (span for span in partitions.spans(group) if not _is_too_wide(span, period))
    return min([period.start, *(span.start for span in whole)])


def row_scans(group: Group, period: Period, cooled_since: datetime) -> Iterator[TableScan]:
    """For the partitions that hold expired rows, and cannot be dropped soon enough."""
    for span in partitions.spans(group):
        if span.end <= period.start:
            is_kept = group is MESSAGES and _holds_cooldown(span, cooled_since)
        else:
            is_kept = span.start < period.start and _is_too_wide(span, period)
        for table, statement in ROW_BY_ROW[group].items() if is_kept else ():
            end = min(span.end, period.start + period.slack)
            delete = partial(_delete, statement, span.start, end, cooled_since)
            yield TableScan(span.of(table), ids_in(table, period.start, span), delete, period.slack)


def _delete(
    statement: str, start: datetime, end: datetime, cooled_since: datetime, ids: list[UUID]
) -> None:
    sql.run(statement, ids=sql.array(ids), start=start, end=end, cooled_since=cooled_since)


def _drop(group: Group, spans: list[Span]) -> list[str]:
    dropped = []
    for span in spans:
        if not partitions.drop(group, span):
            break  # the tables are busy, and the next round tries again
        dropped += [span.of(table) for table in group.tables]
    if dropped:
        ScanCursor.objects.filter(name__in=dropped).delete()
    return dropped


def _is_too_wide(span: Span, period: Period) -> bool:
    return timedelta(days=span.days) * WIDTHS_IN_A_PERIOD > period.length


def _holds_cooldown(span: Span, cooled_since: datetime) -> bool:
    bounds = {"start": span.start, "end": span.end, "cooled_since": cooled_since}
    return span.end > cooled_since and bool(sql.run("holds_cooldown", **bounds))
