"""Whether so much is due that the bulk notifications of those who sent it should be turned away.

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
SMALL_PART = 0.01  # of the limit: a producer with less than this due has not caused the overload

logger = logging.getLogger(__name__)
_refused: frozenset[int] = frozenset()  # producers' ids


def is_overloaded() -> bool:
    return bool(_refused)


def refuses(producer_id: int) -> bool:
    return producer_id in _refused


def measure() -> None:
    global _refused
    most, names = settings.BULK_BACKLOG, list(queues.SENDING)
    due = dict(sql.run("backlog", queues=names, now=timezone.now(), most=most))
    total, was_overloaded = sum(due.values()), is_overloaded()
    heavy = min(SMALL_PART * most, max(due.values(), default=0))
    _refused = frozenset(id for id, count in due.items() if total >= most and count >= heavy)
    if is_overloaded() != was_overloaded:
        verb = "accepted again" if was_overloaded else "refused"
        logger.warning("Bulk notifications are %s: the backlog has reached %d", verb, total)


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
