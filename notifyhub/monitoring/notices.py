"""Handing notices to their destinations, in order, until each is taken."""

import logging
import time
from collections.abc import Mapping
from datetime import timedelta

from django.db.models import Exists, OuterRef
from django.utils import timezone

from notifyhub.delivery.changes import storable
from notifyhub.monitoring.destinations import Destination, NotTaken
from notifyhub.monitoring.models import Notice

LEASE = timedelta(minutes=2)  # longer than trying several email providers can take
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=1)
WORK_FOR = 10.0  # seconds, after which looking gets its turn

logger = logging.getLogger(__name__)


def send_due(destinations: Mapping[str, Destination]) -> None:
    """No transaction is open while a destination is being talked to."""
    stop_at = time.monotonic() + WORK_FOR
    while time.monotonic() < stop_at and (notice := _next(destinations)):
        row = Notice.objects.filter(id=notice.id)
        unclaimed = row.filter(due_at=notice.due_at)
        if not unclaimed.update(due_at=timezone.now() + LEASE, attempts=notice.attempts + 1):
            continue
        try:
            destinations[notice.destination](notice)
        except NotTaken as error:
            logger.warning("An alert did not reach %s: %s", notice.destination, error)
            wait = min(FIRST_WAIT * (notice.attempts + 1), LONGEST_WAIT)
            row.update(due_at=timezone.now() + wait, error=storable(str(error), 1000))
        else:
            row.update(due_at=None, error="")


def _next(destinations: Mapping[str, Destination]) -> Notice | None:
    """A destination hears of one trouble in order, so that its last word is the true one."""
    earlier = Notice.objects.filter(
        destination=OuterRef("destination"),
        alert__kind=OuterRef("alert__kind"),
        alert__subject=OuterRef("alert__subject"),
        due_at__isnull=False,
        id__lt=OuterRef("id"),
    )
    due = Notice.objects.filter(destination__in=destinations, due_at__lte=timezone.now())
    return due.exclude(Exists(earlier)).select_related("alert").order_by("due_at").first()
