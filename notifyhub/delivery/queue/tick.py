"""The tick: each second, find in PostgreSQL whatever Redis or a worker has forgotten."""

from typing import NamedTuple

from django.utils import timezone

from notifyhub.callbacks import dispatcher
from notifyhub.core import queues
from notifyhub.delivery import sql
from notifyhub.delivery.chunks import extraction
from notifyhub.delivery.history import sensitive
from notifyhub.delivery.operations import dead_letters
from notifyhub.delivery.queue import leases, locks, wakeups
from notifyhub.delivery.receipts import reconcile
from notifyhub.providers import breaker


class PendingWork(NamedTuple):
    """The columns of pending_work.sql: one query, so that an idle tick runs no others."""

    locks: bool  # a session is waiting for a lock
    campaigns: bool
    broadcasts: bool
    chunks: bool  # a chunk's lease has ended
    leases: bool  # a delivery's has
    receipts: bool  # a wait for one has
    replays: bool
    fallbacks: bool
    webhooks: bool
    outages: bool
    secrets: bool
    sequences: bool


def tick() -> None:
    """Safe to run twice at once."""
    now = timezone.now()
    [row] = sql.run_prepared("pending_work", now=now, soon=now + wakeups.LOOK_AHEAD)
    due = PendingWork(*map(bool, row))
    if due.locks:  # first, since the steps below may need those locks too
        locks.end_stalled_bulk_work()
    if due.campaigns:
        wakeups.wake_pacer()
    if due.broadcasts:
        wakeups.wake_broadcasts()
    if due.sequences:
        wakeups.wake_sequences()
    if due.chunks:
        extraction.recover(now)
    if due.chunks or due.leases:
        leases.recover(now)
    if due.replays:
        dead_letters.continue_replays()
    for queue in wakeups.with_due_work(queues.SENDING):
        wakeups.wake_any(queue)
    if due.fallbacks:
        wakeups.wake_for_coming_steps(now)
    if due.webhooks:
        dispatcher.wake_if_due()
    if (due.outages and breaker.close_idle(now)) or due.receipts:
        reconcile.wake_reconciler()  # asking vendors is too slow for here
    if due.secrets:
        sensitive.erase_unneeded(now)
