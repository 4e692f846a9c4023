"""Millions of waiting deliveries, as copies of one that was really sent."""

from datetime import datetime, timedelta

from django.utils import timezone

from benchmarks.tables import multiply, vacuum
from notifyhub.delivery.models import Delivery, Event, Notification
from notifyhub.delivery.statuses import Status
from notifyhub.privacy.models import ScanCursor
from notifyhub.warehouse.journal import number_entries
from notifyhub.warehouse.models import Journal
from preferences.models import Device, Recipient


def schedule(count: int, due: datetime) -> None:
    """Spread evenly over the users. The archiver must be stopped, or it may take the original."""
    delivery = Delivery.objects.filter(status=Status.SENT).latest("id")
    first, users = Recipient.objects.earliest("id").pk, Recipient.objects.count()
    at, due_at = timezone.now() - timedelta(hours=1), f"'{due}'::timestamptz + n * interval '10 ms'"
    id = f"('{int(at.timestamp() * 1000):012x}7000' || lpad(to_hex(n), 16, '0'))::uuid"
    waiting = {"status": "'scheduled'", "reason": "'send_at'", "due_at": due_at, "message_id": "''"}
    notification_has = {
        "key_hash": id,
        "recipient_id": f"{first} + n::bigint * {users} / {count}",
        "created_at": f"'{at}'",
        "archive_at": due_at,  # as after the archiver's first look
    }
    copies = {
        delivery: {"id": id, "notification_id": id} | waiting,
        delivery.notification: {"id": id} | notification_has,
        delivery.events.latest("id"): {"id": id, "delivery_id": id, "at": f"'{at}'"},
    }
    multiply(copies, count)
    skip_journal()
    vacuum(Notification, Delivery, Event)


def skip_journal() -> None:
    """As if every event so far had been added to the daily totals and the metrics long ago."""
    end = number_entries().numbered
    Journal.objects.update(counted=end, summed=end)


def skip_device_scan() -> None:
    """Retention's daily pass over the devices would otherwise fall into a measurement."""
    done = {"key": Device.objects.latest("pk").pk, "lap_began_at": timezone.now()}
    ScanCursor.objects.update_or_create(name="devices", defaults=done)
