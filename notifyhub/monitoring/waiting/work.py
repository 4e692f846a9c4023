"""Counting waiting work other than deliveries: the outbox and background jobs."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet

from notifyhub.campaigns.models import Expansion
from notifyhub.core import queues
from notifyhub.delivery.models import Replay, RunState
from notifyhub.imports.models import UNFINISHED, Upload
from notifyhub.monitoring import sql
from notifyhub.monitoring.waiting.causes import Cause, Wait
from notifyhub.privacy.models import Erasure
from notifyhub.sequences import advancing

OUTBOX = """
    SELECT CASE
        WHEN topic <> '' THEN 'kafka'
        WHEN paused THEN 'webhook_paused'
        WHEN failures > 0 OR pending.failed THEN 'webhook_failing'
        ELSE 'webhook'
    END, producer.name, pending.amount, pending.since, subscription.id::text
    FROM callbacks_subscription AS subscription
    JOIN producers_producer AS producer ON producer.id = producer_id, LATERAL (
        SELECT count(*) AS amount, min(at) AS since, bool_or(last_error <> '') AS failed FROM (
            SELECT at, last_error FROM callbacks_entry
            WHERE subscription_id = subscription.id AND status = 'pending'
            ORDER BY due_at LIMIT %(most)s
        ) AS entry
    ) AS pending
    WHERE pending.amount > 0
"""


def count(now: datetime, most: int) -> list[Wait]:
    return [*_outbox(most), *_jobs(now, most), *_sequences(now, most)]


def _outbox(most: int) -> Iterator[Wait]:
    rows = sql.run_text(OUTBOX, {"most": most})
    for cause, producer, amount, since, stretch in rows:
        yield Wait(queues.CALLBACKS, Cause(cause), producer, amount, since, amount == most, stretch)


def _jobs(now: datetime, most: int) -> Iterator[Wait]:
    running = Expansion.objects.filter(run__finished_at=None, run__state=RunState.RUNNING)
    jobs: dict[Cause, tuple[QuerySet[Any], str]] = {
        Cause.AUDIENCE: (running.filter(cursor__lt=F("last_id")), "run__started_at"),
        Cause.UPLOAD: (Upload.objects.filter(status__in=UNFINISHED), "created_at"),
        Cause.REPLAY: (Replay.objects.all(), "created_at"),
        Cause.ERASURE: (Erasure.objects.filter(due_at__lte=now), "due_at"),
    }
    for cause, (rows, began) in jobs.items():
        if times := list(rows.order_by(began).values_list(began, flat=True)[:most]):
            amount = len(times)
            yield Wait(queues.BACKGROUND, cause, "", amount, times[0], amount == most, cause)


def _sequences(now: datetime, most: int) -> Iterator[Wait]:
    for name, amount, since in advancing.due(now, most):
        stretch = f"sequence {name}"
        yield Wait(queues.BACKGROUND, Cause.SEQUENCE, name, amount, since, amount == most, stretch)
