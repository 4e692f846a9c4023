"""Leasing outbox entries for webhooks, and recording their endpoints' answers."""

import json
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, QuerySet

from notifyhub.callbacks.models import OutboxEntry, State, Subscription
from notifyhub.callbacks.posting import Answer

LEASE = timedelta(seconds=30)
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=5), timedelta(hours=1)
MOST_AT_ONCE = 32
DOWN_AFTER = 10  # failures in a row, after which the endpoint is tried once a second
REST = timedelta(seconds=1)
GONE = "http_410"

CLAIM = """
    UPDATE callbacks_entry SET due_at = %(until)s, attempts = attempts + 1
    WHERE id = ANY(ARRAY(
        SELECT due.id
        FROM unnest(%(ids)s::uuid[], %(room)s::int[]) AS endpoint (id, room), LATERAL (
            SELECT id FROM callbacks_entry
            WHERE subscription_id = endpoint.id AND status = 'pending' AND due_at <= %(now)s
            ORDER BY due_at LIMIT endpoint.room
            FOR UPDATE SKIP LOCKED
        ) AS due
    ))
    RETURNING *
"""
# A failure is recorded only under the latest lease. A success is always recorded.
RECORD = """
    WITH held AS (
        SELECT answer.*
        FROM jsonb_to_recordset(%s) AS answer (
            id uuid, lease timestamptz, status text, due_at timestamptz, error text
        )
        JOIN callbacks_entry AS entry ON entry.id = answer.id
        WHERE answer.error = '' OR (entry.status = 'pending' AND entry.due_at = answer.lease)
        ORDER BY entry.id
        FOR UPDATE OF entry
    )
    UPDATE callbacks_entry AS entry
    SET status = held.status, due_at = held.due_at, last_error = held.error
    FROM held WHERE entry.id = held.id
"""


def endpoints_with_work(now: datetime) -> QuerySet[Subscription]:
    due = OutboxEntry.objects.filter(
        subscription=OuterRef("id"), status=State.PENDING, due_at__lte=now
    )
    active = Subscription.objects.filter(topic="", paused=False).exclude(backoff_until__gt=now)
    return active.filter(Exists(due))


def claim(in_flight: Mapping[UUID, int], now: datetime) -> list[tuple[OutboxEntry, Subscription]]:
    """Each endpoint has its own concurrency limit, so one's backlog does not delay another."""
    endpoints = {endpoint.id: endpoint for endpoint in endpoints_with_work(now)}
    room = {id: e.concurrency - in_flight.get(id, 0) for id, e in endpoints.items()}
    if not (room := {id: free for id, free in room.items() if free > 0}):
        return []
    parameters = {"ids": list(room), "room": list(room.values()), "now": now, "until": now + LEASE}
    entries = sorted(OutboxEntry.objects.raw(CLAIM, parameters), key=lambda entry: entry.id)
    return [(entry, endpoints[entry.subscription_id]) for entry in entries]


@transaction.atomic
def record(answers: Sequence[Answer], now: datetime) -> None:
    by_endpoint = defaultdict(list)
    for answer in answers:
        by_endpoint[answer.entry.subscription_id].append(answer)
    for endpoint in Subscription.objects.filter(id__in=by_endpoint).order_by("id"):
        _adapt(endpoint, by_endpoint[endpoint.id], now)
    with connection.cursor() as cursor:
        cursor.execute(RECORD, [json.dumps([_row(a, now) for a in answers], default=str)])


def backoff(attempts: int) -> timedelta:
    """Exponential, with up to 20% jitter so that events that failed together retry apart."""
    full = min(FIRST_WAIT * (1 << min(attempts - 1, 20)), LONGEST_WAIT)
    return full * random.uniform(0.8, 1)


def _row(answer: Answer, now: datetime) -> dict[str, object]:
    entry, status, due_at = answer.entry, State.DELIVERED, now
    if answer.error:
        status = State.PENDING if now < entry.give_up_at else State.FAILED
        due_at = min(now + max(backoff(entry.attempts), _asked_wait(answer)), entry.give_up_at)
    return {
        "id": entry.id,
        "lease": entry.due_at,
        "status": status,
        "due_at": due_at,
        "error": answer.error,
    }


def _adapt(endpoint: Subscription, answers: Sequence[Answer], now: datetime) -> None:
    """Update an endpoint's health.

    Its concurrency grows by one per success, and halves per failure.
    """
    concurrency, failures = endpoint.concurrency, endpoint.failures
    for answer in answers:
        concurrency = max(1, concurrency // 2 if answer.error else concurrency + 1)
        failures = failures + 1 if answer.error else 0
    health = {"concurrency": min(concurrency, MOST_AT_ONCE), "failures": failures}
    changes: dict[str, object] = {k: v for k, v in health.items() if getattr(endpoint, k) != v}
    if errors := [answer.error for answer in answers if answer.error]:
        changes["last_error"] = errors[-1]
    if GONE in errors:
        changes["paused"] = True
    if rest := max(REST * (failures >= DOWN_AFTER), *map(_asked_wait, answers)):
        changes["backoff_until"] = max(now + rest, endpoint.backoff_until or now)
    if changes:
        Subscription.objects.filter(id=endpoint.id).update(**changes)


def _asked_wait(answer: Answer) -> timedelta:
    return timedelta(seconds=min(max(answer.retry_after, 0), LONGEST_WAIT.total_seconds()))
