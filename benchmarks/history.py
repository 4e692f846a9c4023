"""Millions of old or waiting deliveries, as copies of one that was really sent."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from django.db import connection
from django.db.models import Model
from django.utils import timezone

from benchmarks.tables import copy_row, vacuum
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
    copies = [
        (delivery, no_run | {"notification_id": id} | delivery_has),
        (delivery.notification, no_run | notification_has),
        (delivery.events.latest("id"), {"delivery_id": id, "at": f"'{at}'"}),
    ]

    def fill(copy: tuple[Model, dict[str, str]]) -> None:
        copy_row(copy[0], {"id": id} | copy[1], f"generate_series(0, {count - 1}) AS n")
        connection.close()

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fill, copies))
    # Events this old were added to the daily totals long ago.
    Journal.objects.update(counted=number_entries().numbered)
    vacuum(Notification, Delivery, Event)
