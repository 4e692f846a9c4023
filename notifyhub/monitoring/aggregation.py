"""Aggregating the event log into rollups.

Event ids are in time order, so each pass reads only new events, and senders do no extra work.
"""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import connection, transaction

from notifyhub.core.ids import first_id_at
from notifyhub.delivery.models import Event, EventKind
from notifyhub.delivery.receipts.attribution import FAILURES
from notifyhub.delivery.statuses import OPEN, Reason
from notifyhub.monitoring import backlogs, rollups, waiting
from notifyhub.monitoring.models import Progress
from notifyhub.monitoring.rollups import BUCKETS, EPOCH, Name, Series
from notifyhub.providers.outcomes import Result

SETTLE = timedelta(seconds=10)  # an event gets its id a little before it is committed
CHUNK = 100_000  # events in one transaction
WORK_FOR = 5.0  # seconds, after which other background tasks get their turn
# Latency needs a look-up for each message, so larger chunks are sampled at even strides.
SORTED = 10_000  # most messages whose priority is looked up
TIMED = 1000  # most messages timed for each priority
MOST_CODES = 30  # for each provider
OTHER = "other"
ACCEPTED = (Name.ATTEMPTS, Result.ACCEPTED)
# These holds are intended, so they do not count as latency.
HOLDS = [Reason.SEND_AT, Reason.QUIET_HOURS, Reason.DIGEST, Reason.FALLBACK, Reason.PAUSED]

COUNT = """
    SELECT date_bin('1 minute', at, 'epoch'), kind, provider, result, code, status, reason, count(*)
    FROM delivery_event WHERE id >= %(first)s AND id < %(end)s
    GROUP BY 1, 2, 3, 4, 5, 6, 7
"""
# Subqueries and not joins, so that the planner cannot choose to read a whole table.
TIME = """
    WITH accepted AS MATERIALIZED (
        SELECT at, delivery_id,
            (SELECT queue LIKE '%%.high' FROM delivery_delivery WHERE id = delivery_id) AS urgent
        FROM (
            SELECT at, delivery_id, row_number() OVER () - 1 AS place FROM delivery_event
            WHERE id >= %(first)s AND id < %(end)s AND kind = 'attempt' AND result = 'accepted'
        ) AS attempt
        WHERE place %% %(stride)s = 0
    ), timed AS MATERIALIZED (
        SELECT at, urgent, %(stride)s * least(stride, total - place) AS weight, (
            SELECT greatest(extract(epoch FROM sample.at - greatest(
                (SELECT created_at FROM delivery_notification WHERE id = notification_id),
                (
                    -- The end of a hold, or the moment of a replay or of a fallback's turn.
                    SELECT max(CASE WHEN hold.status = 'queued' THEN hold.at
                        ELSE least(hold.due_at, delivery.due_at) END)
                    FROM delivery_event AS hold
                    WHERE hold.delivery_id = delivery.id
                        AND (hold.status = 'queued' OR hold.reason = ANY(%(holds)s))
                )
            )), 0)::float8
            FROM delivery_delivery AS delivery WHERE delivery.id = sample.delivery_id
        ) AS seconds
        FROM (
            SELECT urgent, count(*) AS total, (count(*) - 1) / %(timed)s + 1 AS stride
            FROM accepted WHERE urgent IS NOT NULL GROUP BY urgent
        ) AS priority, LATERAL (
            SELECT at, delivery_id, row_number() OVER () - 1 AS place
            FROM accepted WHERE accepted.urgent = priority.urgent
        ) AS sample
        WHERE place %% stride = 0
    )
    SELECT date_bin('1 minute', at, 'epoch'), urgent, width_bucket(seconds, %(buckets)s::float8[]),
        sum(weight)::bigint, sum(weight * seconds * 1000)::bigint
    FROM timed GROUP BY 1, 2, 3
"""

Amounts = Iterator[tuple[datetime, Series, int]]


def sum_up(now: datetime) -> None:
    """Safe to run twice at once. After a stop it catches up, a few seconds' work at a time."""
    start = now - rollups.LONGEST
    Progress.objects.get_or_create(id=1, defaults={"next_event": first_id_at(start), "at": start})
    stop_at = time.monotonic() + WORK_FOR
    while _sum_chunk(now) and time.monotonic() < stop_at:
        pass
    rollups.set_levels(backlogs.levels(now), now)
    waiting.count_deeply(now)


@transaction.atomic
def _sum_chunk(now: datetime) -> bool:
    """Aggregate the next chunk of events. Returns whether there are more."""
    progress = Progress.objects.select_for_update(skip_locked=True).first()
    settled = first_id_at(now - SETTLE)
    if progress is None or progress.next_event >= settled:
        return False
    ids = Event.objects.filter(id__gte=progress.next_event, id__lt=settled).order_by("id")
    beyond = next(iter(ids.values_list("id", flat=True)[CHUNK : CHUNK + 1]), None)
    end = beyond or settled
    if counts := list(_counts(_run(COUNT, first=progress.next_event, end=end))):
        sent = sum(n for _, (name, _, result), n in counts if (name, result) == ACCEPTED)
        rollups.add([*counts, *_latencies(progress.next_event, end, sent)])
    reached = EPOCH + timedelta(milliseconds=end.int >> 80)
    if f"{reached:%F %H}" != f"{progress.at:%F %H}":
        rollups.prune(now)
    progress.next_event, progress.at = end, reached
    progress.save()
    return beyond is not None


def _run(statement: str, **parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        # JIT would take longer than the query, and parallel workers would take senders' CPU.
        cursor.execute("SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0")
        cursor.execute(statement, parameters)
        return list(cursor.fetchall())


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


def _latencies(first: UUID, end: UUID, sent: int) -> Amounts:
    sampling = {"stride": sent // SORTED + 1, "timed": TIMED}
    rows = _run(TIME, first=first, end=end, holds=HOLDS, buckets=list(BUCKETS), **sampling)
    for at, urgent, bucket, count, milliseconds in rows:
        priority = "high" if urgent else "bulk"
        yield at, Series(Name.LATENCY, priority, str(bucket)), count
        yield at, Series(Name.LATENCY_MS, priority), milliseconds
