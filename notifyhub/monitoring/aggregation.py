"""Adding new events to the metrics. It follows the journal, so senders do nothing for it."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Greatest

from notifyhub.core.ids import first_id_at, time_of
from notifyhub.delivery.models import EventKind
from notifyhub.delivery.receipts.attribution import FAILURES
from notifyhub.delivery.statuses import OPEN, Reason
from notifyhub.monitoring import backlogs, released, rollups, sql, waiting
from notifyhub.monitoring.models import Progress
from notifyhub.monitoring.rollups import BUCKETS, Name, Series
from notifyhub.providers.outcomes import Result
from notifyhub.warehouse import journal
from notifyhub.warehouse.models import Journal
from notifyhub.warehouse.sql import SUBJECTS, SUMS, UNSUMMED_EVENTS

CHUNK = 100_000  # events in one transaction
WORK_FOR = 5.0  # seconds, after which other background tasks get their turn
# Latency needs a look-up for each message, so larger chunks are sampled at even strides.
SORTED = 10_000  # most messages whose priority is looked up
TIMED = 1000  # most messages timed for each priority
MOST_CODES = 30  # for each provider
OTHER = "other"
ACCEPTED = (EventKind.ATTEMPT, Result.ACCEPTED)
# These holds are intended, so they do not count as latency.
HOLDS = [Reason.SEND_AT, Reason.QUIET_HOURS, Reason.DIGEST, Reason.FALLBACK, Reason.PAUSED]

UNREAD = sql.statement("unread_events").format(events=UNSUMMED_EVENTS)
COUNT = sql.statement("count_events").format(events=UNREAD)
TIME = sql.statement("time_deliveries").format(events=UNREAD, subjects=SUBJECTS)
COUNT_SUMS = sql.statement("count_sums").format(sums=SUMS)
LAST_ID = UUID(int=2**128 - 1)
CLOCK_SKEW = timedelta(hours=1)  # allowed between a host that makes ids and PostgreSQL

Amounts = Iterator[tuple[datetime, Series, int]]


def sum_up(now: datetime) -> None:
    """Safe to run twice at once. After a stop it catches up, a few seconds' work at a time."""
    start = now - rollups.LONGEST
    Progress.objects.get_or_create(id=1, defaults={"next_event": first_id_at(start), "at": start})
    stop_at = time.monotonic() + WORK_FOR
    end = journal.number_entries().numbered
    while _sum_chunk(end, now) and time.monotonic() < stop_at:
        pass
    rollups.set_levels(backlogs.levels(now), now)
    released.note(now)
    waiting.count_deeply(now)


@transaction.atomic
def _sum_chunk(end: int, now: datetime) -> bool:
    """Returns whether there is more before the journal's position `end`."""
    progress = Progress.objects.select_for_update(skip_locked=True).first()
    if progress is None:
        return False
    if progress.start_position is None:
        _start_following(progress)
        return True
    after = Journal.objects.get().summed or 0
    # No stretch crosses `start_position`, so one rule holds for all its events.
    early = journal.next_stretch(after, min(end, progress.start_position), CHUNK, summing=True)
    stretch = early or journal.next_stretch(after, end, CHUNK, summing=True)
    reached, more = now, False
    if stretch:
        _add(stretch, (early and progress.start_event) or UUID(int=0))
        Journal.objects.update(summed=Greatest("summed", stretch.through))
        if more := stretch.through < end:
            reached = max(progress.at, stretch.at)
    if f"{reached:%F %H}" != f"{progress.at:%F %H}":
        rollups.prune(now)
    progress.at = reached
    progress.save()
    return more


def _start_following(progress: Progress) -> None:
    """Go on from `next_event`, and close that cursor to workers of release 0.1.0."""
    numbered = journal.number_entries().numbered
    progress.start_position, progress.start_event = numbered, progress.next_event
    progress.next_event = LAST_ID
    progress.save()
    # An entry is numbered after its events were made, so earlier ones hold nothing to count.
    earliest = journal.first_position_at(progress.at - CLOCK_SKEW)
    Journal.objects.update(summed=min(earliest, numbered))


def _add(stretch: journal.Stretch, start_event: UUID) -> None:
    parameters = stretch.parameters | {
        "start_event": start_event,
        "start_at": time_of(start_event),
        "buckets": list(BUCKETS),
    }
    counted = sql.run_text(COUNT, parameters)
    timed = []
    if sent := sum(n for _, kind, _, result, *_, n in counted if (kind, result) == ACCEPTED):
        sampling = {"stride": sent // SORTED + 1, "timed": TIMED, "holds": HOLDS}
        timed = sql.run_text(TIME, parameters | sampling)
    for *row, bucket, milliseconds in sql.run_text(COUNT_SUMS, parameters):
        counted.append(tuple(row))
        at, kind, _, result, *_, count = row
        if (kind, result) == ACCEPTED:
            timed.append((at, False, bucket, count, milliseconds))
    rollups.add([*_counts(counted), *_latencies(timed)])


def _counts(rows: list[tuple[Any, ...]]) -> Amounts:
    codes = set(rollups.totals(Name.ERRORS))
    codes_of = Counter(series.subject for series in codes if series.label != OTHER)
    for at, kind, provider, result, code, status, reason, count in rows:
        if status and status not in OPEN:
            yield at, Series(Name.OUTCOMES, status, reason), count
        if kind == EventKind.DECISION:
            continue
        attempt = kind == EventKind.ATTEMPT
        yield at, Series(Name.ATTEMPTS if attempt else Name.RECEIPTS, provider, result), count
        if provider and (result != Result.ACCEPTED if attempt else result in FAILURES):
            error = Series(Name.ERRORS, provider, code or result)
            if error not in codes and codes_of[provider] < MOST_CODES:
                codes.add(error)
                codes_of[provider] += 1
            yield at, error if error in codes else error._replace(label=OTHER), count


def _latencies(rows: list[tuple[Any, ...]]) -> Amounts:
    for at, urgent, bucket, count, milliseconds in rows:
        priority = "high" if urgent else "bulk"
        yield at, Series(Name.LATENCY, priority, str(bucket)), count
        yield at, Series(Name.LATENCY_MS, priority), milliseconds
