"""The log's partitions. Each holds the messages that ended in a span of days, in UTC."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from time import sleep

from django.db import OperationalError, connection, transaction
from psycopg2.errors import LockNotAvailable

WIDE = 32  # days
WIDTHS = (1, 2, 4, 8, 16, WIDE)  # each divides the next, so a span lies within any wider one
MOST = 100  # partitions of a table, since a query with no bound in time locks and plans them all
AHEAD = timedelta(days=3)
LOCK = 0x6C6F67  # an advisory lock, held while partitions are made or dropped
LOCK_WAIT = timedelta(milliseconds=50)  # senders queue behind a drop while it waits for a table
TRIES = 5
REST = 0.2  # seconds between them
LONG_HOLDER = """
    SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE relation = ANY(%s::regclass[]) AND datname = current_database()
        AND xact_start < clock_timestamp() - interval '1 second' AND pid <> pg_backend_pid()
        AND backend_type <> 'autovacuum worker'
"""


@dataclass(frozen=True, slots=True)
class Group:
    """Tables whose partitions are made and dropped together."""

    tables: tuple[str, ...]
    primary_key: str = "id"  # of each partition: the whole table's would have to hold the time too
    days: int = 1  # of a partition that a writer has to make for itself


MESSAGES = Group(("log_notification", "log_delivery", "log_event"))
CONTENT = Group(("log_content",))
# Every new notification is looked for in each of these, so they are few.
KEYS = Group(("log_key",), primary_key="", days=WIDE)


@dataclass(frozen=True, slots=True, order=True)
class Span:
    first_day: date
    days: int

    @classmethod
    def around(cls, moment: datetime, days: int) -> "Span":
        """Spans of one length never overlap."""
        ordinal = moment.astimezone(UTC).toordinal()
        return cls(date.fromordinal(ordinal - ordinal % days), days)

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first_day, time(), UTC)

    @property
    def end(self) -> datetime:
        return self.start + timedelta(days=self.days)

    def of(self, table: str) -> str:
        return f"{table}_{self.first_day:%Y%m%d}_{self.days}d"

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def spans(group: Group) -> list[Span]:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT relname FROM pg_inherits JOIN pg_class ON oid = inhrelid"
            " WHERE inhparent = %s::regclass",
            [group.tables[0]],
        )
        names = (re.search(r"_(\d{8})_(\d+)d$", name) for (name,) in cursor.fetchall())
        return sorted(Span(date.fromisoformat(name[1]), int(name[2])) for name in names if name)


def cover(group: Group, moments: Iterable[datetime]) -> None:
    """See that rows of these times have partitions. Usually they were made ahead of time."""
    days = {Span.around(moment, 1) for moment in moments}
    if missing := [day for day in days if not _is_covered(group, day)]:
        create(group, {Span.around(day.start, group.days) for day in missing})


def make_ahead(group: Group, now: datetime, kept_for: timedelta | None) -> None:
    """Cover today and the next few days, each with the widest span that still has room."""
    present = spans(group)
    widths = [days for days in WIDTHS if group.days <= days <= width_for(group, kept_for)]
    for day in range(AHEAD.days + 1):
        around = [Span.around(now + timedelta(days=day), days) for days in widths]
        if free := [span for span in around if not any(map(span.overlaps, present))]:
            create(group, free[-1:])
            present.append(free[-1])


def width_for(group: Group, kept_for: timedelta | None) -> int:
    """In days. `kept_for` is None if the rows are kept for ever."""
    enough = (days for days in WIDTHS if kept_for and kept_for <= timedelta(days=days * MOST))
    return max(next(enough, WIDE), group.days)


def locks_for_each(group: Group) -> int:
    """A query locks a partition and each of its indexes."""
    with connection.cursor() as cursor:
        query = "SELECT count(*) FROM pg_index WHERE indrelid = ANY(%s::regclass[])"
        cursor.execute(query, [list(group.tables)])
        return int(cursor.fetchone()[0]) + len(group.tables) * (2 if group.primary_key else 1)


def drop(group: Group, span: Span) -> bool:
    """Returns False if the tables are too busy.

    It is one transaction. DETACH CONCURRENTLY would leave a span that no writer can use or make
    again for as long as some reader lasts.
    """
    names = ", ".join(span.of(table) for table in group.tables)
    return run_alone(group.tables, f"DROP TABLE IF EXISTS {names}")


def run_alone(tables: Collection[str], statement: str) -> bool:
    """Run what needs these tables to itself, unless others would have to wait noticeably."""
    with connection.cursor() as cursor:
        for _ in range(TRIES):
            cursor.execute(LONG_HOLDER, [list(tables)])
            if cursor.rowcount:
                return False
            try:
                with transaction.atomic():
                    cursor.execute(
                        f"SET LOCAL lock_timeout = {LOCK_WAIT // timedelta(milliseconds=1)};"
                        f"SELECT pg_advisory_xact_lock({LOCK});"
                        f"LOCK {', '.join(f'ONLY {table}' for table in tables)}; {statement}"
                    )
            except OperationalError as error:
                if not isinstance(error.__cause__, LockNotAvailable):
                    raise
                sleep(REST)
            else:
                return True
    return False


@transaction.atomic
def create(group: Group, wanted: Collection[Span]) -> None:
    """A span that overlaps a partition is left out. Attaching stops no reader and no writer."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [LOCK])
        present = spans(group)
        key = f", PRIMARY KEY ({group.primary_key})" if group.primary_key else ""
        for span in sorted(wanted):
            for table in () if any(map(span.overlaps, present)) else group.tables:
                cursor.execute(
                    f"CREATE TABLE {span.of(table)} (LIKE {table} INCLUDING STORAGE{key});"
                    f"ALTER TABLE {table} ATTACH PARTITION {span.of(table)}"
                    f" FOR VALUES FROM ('{span.start}') TO ('{span.end}')"
                )


def _is_covered(group: Group, day: Span) -> bool:
    names = [Span.around(day.start, days).of(group.tables[0]) for days in WIDTHS]
    with connection.cursor() as cursor:
        found = ", ".join("to_regclass(%s)" for _ in names)
        cursor.execute(f"SELECT coalesce({found}) IS NOT NULL", names)
        return bool(cursor.fetchone()[0])
