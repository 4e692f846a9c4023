"""Millions of old or waiting deliveries, as copies of one that was really sent."""

from datetime import datetime, timedelta

from django.utils import timezone

from benchmarks.tables import multiply, vacuum
from notifyhub.delivery.models import Delivery, Event, Notification
from notifyhub.delivery.statuses import Status
from notifyhub.warehouse.journal import number_entries
from notifyhub.warehouse.models import Journal
from preferences.models import Recipient


def age(count: int) -> None:
    """Sent a week ago, spread evenly over the users, each with its notification and event."""
    at = timezone.now() - timedelta(days=7)
    _copy(count, at, {"message_id": _id(at), "updated_at": f"'{at}'", "due_at": f"'{at}'"})


def schedule(count: int, at: datetime) -> None:
    waiting = {
        "status": "'scheduled'",
        "reason": "'send_at'",
        "due_at": f"'{at}'::timestamptz + n * interval '10 ms'",
        "message_id": "''",
    }
    _copy(count, timezone.now() - timedelta(hours=1), waiting)


def _id(at: datetime) -> str:
    return f"('{int(at.timestamp() * 1000):012x}7000' || lpad(to_hex(n), 16, '0'))::uuid"


def _copy(count: int, at: datetime, delivery_has: dict[str, str]) -> None:
    delivery = Delivery.objects.filter(status=Status.SENT).latest("id")
    first, users = Recipient.objects.earliest("id").pk, Recipient.objects.count()
    id, no_run = _id(at), {"run_id": "NULL"}
    notification_has = {
        "key_hash": id,
        "recipient_id": f"{first} + n::bigint * {users} / {count}",
        "created_at": f"'{at}'",
    }
    copies = {
        delivery: no_run | {"id": id, "notification_id": id} | delivery_has,
        delivery.notification: no_run | {"id": id} | notification_has,
        delivery.events.latest("id"): {"id": id, "delivery_id": id, "at": f"'{at}'"},
    }
    multiply(copies, count)
    # Events this old were added to the daily totals and the metrics long ago.
    end = number_entries().numbered
    Journal.objects.update(counted=end, summed=end)
    vacuum(Notification, Delivery, Event)
