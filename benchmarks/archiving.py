"""Emptying the queue into the log. In version 0.1.0, which has no log, there is nothing to do."""

from datetime import timedelta
from pkgutil import resolve_name

from django.utils import timezone

from benchmarks.filling import execute
from benchmarks.processes import wait_until
from notifyhub.delivery.models import Delivery, Notification

HAS_LOG = hasattr(Notification, "history")


def is_caught_up() -> bool:
    return not (HAS_LOG and execute("SELECT true FROM queue_notification LIMIT 1"))


def catch_up() -> None:
    """At once, as if every wait for a receipt were over."""
    if not HAS_LOG:
        return
    archive = resolve_name("notifyhub.delivery.log.archiving:archive")
    Delivery.objects.filter(status="sent", check_at__isnull=False).update(check_at=None)

    def has_moved_all() -> bool:
        while archive(timezone.now() + timedelta(hours=1)):
            pass
        return is_caught_up()

    wait_until(has_moved_all, "the queue to be empty", every=0.2)
