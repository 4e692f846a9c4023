"""How much a background task that makes bulk messages may do at a time."""

from notifyhub.core import queues
from notifyhub.delivery.queue import backpressure, poller
from notifyhub.delivery.queue.wakeups import with_due_work


def next_turn(size: int, small_size: int) -> tuple[backpressure.Share, int]:
    """The share of the time that it may use, and the size of its next batch.

    PostgreSQL does much of this work, and the worker's low CPU priority does not apply there. So
    while urgent messages stream in or wait, batches are small and it sleeps half the time or more.
    """
    share = backpressure.bulk_share()
    if share.fraction < 1 or poller.has_poller(*queues.HIGH) or with_due_work(queues.HIGH):
        return backpressure.Share(share.fraction / 2), share.of(small_size)
    return share, size
