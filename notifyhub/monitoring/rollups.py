"""Small sums in PostgreSQL, kept at the step of each plot and over all time."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from django.db import connection
from django.db.models import Exists, OuterRef

from notifyhub.database import statements
from notifyhub.monitoring.models import Rollup

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
ALL_TIME = timedelta()
# In seconds: the top of each bucket of latency. A last bucket takes the rest.
BUCKETS = (0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)

STORE = """
    INSERT INTO monitoring_rollup AS kept (step, start, name, subject, label, amount)
    SELECT make_interval(secs => step), start, name, subject, label, amount
    FROM jsonb_to_recordset(%(rows)s) AS given (
        step int, start timestamptz, name text, subject text, label text, amount bigint
    )
    ON CONFLICT (step, start, name, subject, label) DO UPDATE
    SET amount = excluded.amount + CASE WHEN %(adding)s THEN kept.amount ELSE 0 END
"""


class Name(StrEnum):
    ATTEMPTS = "attempts"  # by provider and result
    RECEIPTS = "receipts"  # by provider and report
    ERRORS = "errors"  # by provider and code
    OUTCOMES = "outcomes"  # by final status and reason
    LATENCY = "latency"  # by priority and the number of a bucket
    LATENCY_MS = "latency_ms"  # their sum, by priority
    # These are gauges. Each step keeps the last value.
    DEAD_DEPTH = "dead_depth"
    DEAD_AGE = "dead_age"
    QUEUE_DEPTH = "queue_depth"  # by queue


class Series(NamedTuple):
    name: str
    subject: str = ""
    label: str = ""


Sums = Counter[Series]


@dataclass(frozen=True, slots=True)
class Span:
    title: str
    length: timedelta
    step: timedelta

    def start_of(self, moment: datetime) -> datetime:
        return moment - (moment - EPOCH) % self.step

    def starts(self, now: datetime) -> list[datetime]:
        last = self.start_of(now)
        return [last - back * self.step for back in reversed(range(self.length // self.step))]


SPANS = {
    "1h": Span("Last hour", timedelta(hours=1), timedelta(minutes=1)),
    "24h": Span("Last day", timedelta(days=1), timedelta(minutes=20)),
    "7d": Span("Last week", timedelta(days=7), timedelta(hours=2)),
}
LONGEST = SPANS["7d"].length


def add(amounts: Iterable[tuple[datetime, Series, int]]) -> None:
    _store(amounts, adding=True)


def set_levels(levels: Mapping[Series, int], now: datetime) -> None:
    """A level that stays at zero is not written."""
    before = totals(*{series.name for series in levels})
    news = [(now, series, level) for series, level in levels.items() if level or before[series]]
    _store(news, adding=False)


def totals(*names: str) -> Sums:
    rows = Rollup.objects.filter(step=ALL_TIME, start=EPOCH, name__in=names)
    found = rows.values_list("name", "subject", "label", "amount")
    return Counter({Series(name, subject, label): n for name, subject, label, n in found})


def history(span: Span, now: datetime) -> dict[datetime, Sums]:
    """By the start of each step, oldest first."""
    steps: dict[datetime, Sums] = {start: Counter() for start in span.starts(now)}
    rows = Rollup.objects.filter(step=span.step, start__range=(min(steps), now))
    for start, *series, amount in rows.values_list("start", "name", "subject", "label", "amount"):
        steps[start][Series._make(series)] = amount
    return steps


def prune(now: datetime) -> None:
    """Delete rollups that no plot shows. Dropping an old error code makes room for a new one."""
    for span in SPANS.values():
        Rollup.objects.filter(step=span.step, start__lt=span.starts(now)[0]).delete()
    codes = Rollup.objects.filter(name=Name.ERRORS)
    seen = codes.filter(step__gt=ALL_TIME, subject=OuterRef("subject"), label=OuterRef("label"))
    codes.filter(~Exists(seen), step=ALL_TIME).delete()


def _store(amounts: Iterable[tuple[datetime, Series, int]], *, adding: bool) -> None:
    merged: Counter[tuple[timedelta, datetime, Series]] = Counter()
    for at, series, amount in amounts:
        merged[ALL_TIME, EPOCH, series] += amount
        for span in SPANS.values():
            merged[span.step, span.start_of(at), series] += amount
    rows = [
        {"step": int(step.total_seconds()), "start": start, "amount": amount} | series._asdict()
        for (step, start, series), amount in merged.items()
    ]
    if rows:
        with connection.cursor() as cursor:
            cursor.execute(STORE, {"rows": statements.rows(rows), "adding": adding})
