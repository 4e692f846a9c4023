"""A person's events and runs, for their export. Sensitive fields are masked."""

from typing import Any

from django.db.models import F

from notifyhub.sequences.models import ProductEvent, SequenceRun

EVENT = ("id", "name", "idempotency_key", "tenant", "data", "occurred_at", "received_at")
RUN = (
    *("id", "sequence", "tenant", "key", "data", "status", "step", "wakes_at", "sends"),
    *("started_at", "ended_at", "reason", "detail", "goal_met_at"),
)


def events_of(recipient_id: int) -> list[dict[str, Any]]:
    events = ProductEvent.objects.filter(recipient=recipient_id).with_data().order_by("id")
    return list(events.values(*EVENT, sent_by=F("producer__name")))


def runs_of(recipient_id: int) -> list[dict[str, Any]]:
    return list(SequenceRun.objects.filter(recipient=recipient_id).order_by("id").values(*RUN))
