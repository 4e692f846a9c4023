"""Where a chunk's deliveries go: straight to the log if they are final, or else into the queue."""

from collections.abc import Sequence
from datetime import datetime

from notifyhub.database import instances
from notifyhub.delivery.log import compact, retrieval
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue.change import Change
from notifyhub.delivery.queue.transitions import announce, write
from notifyhub.delivery.statuses import ENDED


def settle(changes: Sequence[Change], now: datetime) -> None:
    """Write the first change of deliveries that have no rows and are counted as queued."""
    final: list[Change] = []
    unfinished: list[Change] = []
    for change in changes:
        (final if change.status in ENDED and not change.check_at else unfinished).append(change)
    if final:
        compact.write(final, now)
        announce(final, now)
    if unfinished:
        store([change.delivery for change in unfinished])
        write(unfinished, now)


def store(deliveries: Sequence[Delivery]) -> None:
    """Give deliveries their rows. Another channel may have stored a notification already."""
    retrieval.retrieve_or_create([delivery.notification for delivery in deliveries])
    instances.insert(deliveries)
