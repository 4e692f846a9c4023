"""Adding to the log the receipts that only confirm a message, or say that it was opened.

Nearly every email gets some, and bringing it back to the queue for each would cost several times
what sending it did. They cannot start new work, so they are the one change that is made in place.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from uuid import UUID

from notifyhub.core.ids import time_of
from notifyhub.delivery import sql
from notifyhub.delivery.log.moves import moving
from notifyhub.delivery.queue.change import Change
from notifyhub.delivery.queue.transitions import announce, row_of
from notifyhub.delivery.statuses import Status


def lock(delivery_ids: Collection[UUID]) -> set[UUID]:
    """Lock and return those that are in the log, have arrived and are no step of a chain."""
    if not delivery_ids:
        return set()
    rows = sql.run("lock_arrived", ids=sql.array(delivery_ids), since=time_of(min(delivery_ids)))
    return {id for (id,) in rows}


def write(changes: Sequence[Change], now: datetime) -> None:
    """For deliveries that `lock` returned. Each change is a note, or makes one `delivered`."""
    if not changes:
        return
    assert all(change.status in ("", Status.DELIVERED) for change in changes)
    ids = {change.delivery.id for change in changes}
    rows, since = [row_of(change) for change in changes], time_of(min(ids))
    sql.run("log_receipts", rows=sql.rows(rows), ids=sql.array(ids), since=since, now=now)
    if confirmed := [row for row in rows if row["status"]]:
        with moving():
            sql.run("confirm", rows=sql.rows(confirmed), since=since, now=now)
    announce(changes, now)
