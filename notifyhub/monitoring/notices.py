"""Notices that are stored in PostgreSQL, in order, until their destinations accept them."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from notifyhub.delivery.queue.transitions import storable
from notifyhub.monitoring.dispatching import LEASE
from notifyhub.monitoring.models import Notice


class StoredNotices:
    """The outbox in PostgreSQL. No transaction stays open while a notice is sent."""

    def claim(self, destinations: Collection[str]) -> Notice | None:
        while notice := _next(destinations):
            notice.attempts += 1
            unclaimed = Notice.objects.filter(id=notice.id, due_at=notice.due_at)
            if unclaimed.update(due_at=timezone.now() + LEASE, attempts=notice.attempts):
                return notice
        return None

    def taken(self, notice: Notice) -> None:
        Notice.objects.filter(id=notice.id).update(due_at=None, error="")

    def postpone(self, notice: Notice, wait: timedelta, error: str) -> None:
        row = Notice.objects.filter(id=notice.id)
        row.update(due_at=timezone.now() + wait, error=storable(error, 1000))


def _next(destinations: Collection[str]) -> Notice | None:
    """The next due notice. Those on one problem go in order, so that the last is current."""
    earlier = Notice.objects.filter(
        destination=OuterRef("destination"),
        alert__kind=OuterRef("alert__kind"),
        alert__subject=OuterRef("alert__subject"),
        due_at__isnull=False,
        id__lt=OuterRef("id"),
    )
    due = Notice.objects.filter(destination__in=destinations, due_at__lte=timezone.now())
    return due.exclude(Exists(earlier)).select_related("alert").order_by("due_at").first()
