"""Moving notifications whose deliveries have all settled from the queue to the log."""

import time
from datetime import datetime, timedelta
from itertools import compress

from django.db import transaction
from django.utils import timezone

from notifyhub.delivery import sql
from notifyhub.delivery.log import partitions
from notifyhub.delivery.log.moves import moving
from notifyhub.delivery.models.messages import STAY
from notifyhub.providers.config import configured_providers

BATCH = 500
# A receipt that comes later leaves a dead row in the log, or has to bring its message back.
RECEIPT_EXPECTED_FOR = timedelta(minutes=5)


def archive_for(seconds: float) -> bool:
    """Returns whether more may be left."""
    stop_at = time.monotonic() + seconds
    while archive(timezone.now()) == BATCH:
        if time.monotonic() > stop_at:
            return True
    return False


@transaction.atomic
def archive(now: datetime) -> int:
    """Move or put off one batch, and return its size. Any number may run at once.

    Each step is a statement of its own, so that it sees what the locks' last holders wrote.
    """
    if not (due := [id for (id,) in sql.run("archive_due", now=now, limit=BATCH)]):
        return 0
    settled = sql.run(
        "settled",
        ids=sql.array(due),
        now=now,
        stay=STAY,
        reporting=[provider.name for provider in configured_providers() if provider.has_receipts],
        reports_in=RECEIPT_EXPECTED_FOR,
    )
    if settled:
        ids, ends, have_content = zip(*settled, strict=True)
        partitions.cover(partitions.MESSAGES, ends)
        partitions.cover(partitions.KEYS, ends)
        # An old message that comes back empty must not bring back a partition that was dropped.
        partitions.cover(partitions.CONTENT, compress(ends, have_content))
        with moving():
            sql.run("archive", ids=sql.array(ids), ends=sql.array(ends))
    return len(due)
