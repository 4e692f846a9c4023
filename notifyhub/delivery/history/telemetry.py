"""A delivery's events as spans and log lines. Free when tracing and INFO logs are off."""

import logging
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from opentelemetry.trace import SpanKind

from notifyhub.core.telemetry import traces
from notifyhub.delivery.models import EventKind, Notification
from notifyhub.delivery.queue.change import Change
from notifyhub.providers.outcomes import Result

logger = logging.getLogger(__name__)


def emit_telemetry(changes: Sequence[Change], now: datetime) -> None:
    """Call this in the transaction that wrote the changes. They are emitted after it commits."""
    if not (traces.exporting() or logger.isEnabledFor(logging.INFO)):
        return
    logged = [change for change in changes if change.logged]
    # A campaign's notifications have no trace, so its batches skip this query.
    wanted = {c.delivery.notification_id for c in logged if not c.delivery.run_id}
    parents = dict(Notification.objects.filter(id__in=wanted).values_list("id", "traceparent"))
    if archived := wanted - parents.keys():
        parents |= Notification.history.among("id", archived).values_list("id", "traceparent")

    def tell() -> None:
        for change in logged:
            _tell(change, parents.get(change.delivery.notification_id, ""), now)

    transaction.on_commit(tell, robust=True)


def _tell(change: Change, parent: str, now: datetime) -> None:
    delivery = change.delivery
    everything = {
        "notification_id": delivery.notification_id,
        "delivery_id": delivery.id,
        "channel": delivery.channel,
        "status": change.status,
        "reason": change.reason,
        "provider": change.provider,
        "result": change.result,
        "code": change.code,
        "message_id": change.message_id,
    }
    facts = {name: str(value) for name, value in everything.items() if value}
    if parent and traces.exporting():
        parent = _spans(change, parent, {f"notifyhub.{k}": v for k, v in facts.items()}, now)
    logger.info(
        "%s of delivery %s: %s",
        change.kind.capitalize(),
        delivery.id,
        change.result or change.reason or change.status,
        extra={"fields": facts | traces.ids(parent)},
    )


def _spans(change: Change, parent: str, facts: traces.Attributes, now: datetime) -> str:
    delivery = change.delivery
    if change.kind != EventKind.ATTEMPT or not delivery.started_at:
        return traces.record(f"{change.kind} {delivery.channel}", parent, now, now, facts)
    started = delivery.started_at
    queued = {"notifyhub.delivery_id": str(delivery.id)}
    parent = traces.record(
        f"queue {delivery.queue}", parent, delivery.due_at, started, queued, SpanKind.CONSUMER
    )
    failed = change.result != Result.ACCEPTED
    name = f"send {delivery.channel}"
    return traces.record(name, parent, started, now, facts, SpanKind.CLIENT, failed=failed)
