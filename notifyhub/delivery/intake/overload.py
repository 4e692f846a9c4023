"""Whether so much is due that bulk notifications should be turned away.

Each web process measures in a thread of its own, so no request waits for a count, and the answer
stays true while every worker is down.
"""

import logging
import threading
import time

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from notifyhub.core import queues
from notifyhub.delivery import sql

EVERY = 2.0  # seconds
REST = 50  # pause this many times a count's duration, to use at most 2% of a database core

logger = logging.getLogger(__name__)
_overloaded = False


def is_overloaded() -> bool:
    return _overloaded


def measure() -> None:
    global _overloaded
    most, names = settings.BULK_BACKLOG, list(queues.SENDING)
    [(due,)] = sql.run("backlog", queues=names, now=timezone.now(), most=most)
    if (due >= most) != _overloaded:
        _overloaded = due >= most
        verb = "refused" if _overloaded else "accepted again"
        logger.warning("Bulk notifications are %s: the backlog has reached %d", verb, due)


def start_measuring() -> None:
    threading.Thread(target=_measure_for_ever, name="overload", daemon=True).start()


def _measure_for_ever() -> None:
    while True:
        started = time.monotonic()
        try:
            measure()
        except Error:  # requests are failing too, and will say so
            connection.close()
            started = time.monotonic()
        time.sleep(min(max(EVERY, REST * (time.monotonic() - started)), 60))
