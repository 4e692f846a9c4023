"""The log's partitions. Each holds the messages that ended in a span of days, in UTC."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db import connection, transaction

WIDE = 32  # days
LOCK = 0x6C6F67  # an advisory lock, held while partitions are made or dropped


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
    names = [span.of(group.tables[0]) for span in (day, Span.around(day.start, WIDE))]
    with connection.cursor() as cursor:
        cursor.execute("SELECT coalesce(to_regclass(%s), to_regclass(%s)) IS NOT NULL", names)
        return bool(cursor.fetchone()[0])
