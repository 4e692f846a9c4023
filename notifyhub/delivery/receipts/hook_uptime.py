"""Whether our hooks were up: a missing receipt means something only if one could have come.

Each web process keeps a row that says since when it has been able to store receipts.
"""

import threading
import time
from datetime import datetime, timedelta

from django.db import Error, connection
from django.utils import timezone

from notifyhub.delivery.models import HookUptime

BEAT = timedelta(seconds=1)
LONGEST_GAP = timedelta(seconds=4)
KEPT_FOR = timedelta(days=2)


def start_reporting() -> None:
    threading.Thread(target=_report_for_ever, name="hook-uptime", daemon=True).start()


def report(stretch: HookUptime | None) -> HookUptime:
    now = timezone.now()
    if stretch is None or now - stretch.until > LONGEST_GAP:
        HookUptime.objects.filter(until__lt=now - KEPT_FOR).delete()
        stretch = HookUptime(since=now)
    stretch.until = now
    stretch.save()
    return stretch


def up_throughout(since: datetime, until: datetime) -> bool:
    return HookUptime.objects.filter(since__lte=since, until__gte=until).exists()


def listened_for(wait: timedelta, since: datetime) -> bool:
    """Whether one process was up for the whole of some `wait` after `since`."""
    stretches = HookUptime.objects.filter(until__gte=since + wait)
    return any(stretch.until - max(stretch.since, since) >= wait for stretch in stretches)


def _report_for_ever() -> None:
    stretch = None
    while True:
        try:
            stretch = report(stretch)
        except Error:
            stretch = None
            connection.close()
        time.sleep(BEAT.total_seconds())
