"""Locks that urgent and bulk work share. Bulk work may wait for one; urgent work must not."""

import logging
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import connection, transaction

from notifyhub.delivery import sql

BULK_SESSION = "notifyhub bulk"  # its `application_name`, which PgBouncer passes on
STALLED_AFTER = timedelta(milliseconds=500)
# In seconds. The channels of one notification often need the recipient's lock at the same moment.
TRY_FOR = 0.05
TRY_EVERY = 0.005

logger = logging.getLogger(__name__)


@contextmanager
def locking_people(recipient_ids: Collection[int], *, urgent: bool) -> Iterator[set[int]]:
    """A transaction that holds these people's locks. Yields the ids that it could not lock.

    Read data in later statements, so that they see what each lock's last holder wrote.
    """
    # Committed first, since a row that is being inserted cannot be skipped as a locked one can.
    sql.run("add_locks", recipients=sql.array(recipient_ids))
    with transaction.atomic():
        if urgent:
            busy = _try_locks({*recipient_ids})
        else:
            sql.run("lock_caps", recipients=sql.array(recipient_ids))
            busy = set()
        yield busy
    if busy:
        end_stalled_bulk_work(busy)


def mark_as_bulk() -> None:
    """Lets this process's sessions be ended when they stall while others need their locks."""
    connection.settings_dict["OPTIONS"]["application_name"] = BULK_SESSION
    connection.close()


def end_stalled_bulk_work(recipient_ids: Collection[int] = ()) -> None:
    """End bulk workers' sessions that are idle in a transaction and hold a needed lock.

    The transaction is rolled back, and its worker continues as after any lost connection.
    """
    people = sql.array(recipient_ids)
    if ended := sql.run("end_stalled", bulk=BULK_SESSION, recipients=people, after=STALLED_AFTER):
        logger.warning("Ended %d stalled transactions of bulk work, for their locks", len(ended))


def _try_locks(wanted: set[int]) -> set[int]:
    give_up_at = time.monotonic() + TRY_FOR
    while True:
        wanted -= {id for (id,) in sql.run("try_locks", recipients=sql.array(wanted))}
        if not wanted or time.monotonic() > give_up_at:
            return wanted
        time.sleep(TRY_EVERY)
