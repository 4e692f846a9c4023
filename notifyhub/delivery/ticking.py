"""The tick: each second, find in PostgreSQL whatever Redis or a worker has forgotten."""

from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from notifyhub import broker, queues
from notifyhub.callbacks import dispatching
from notifyhub.delivery import dead_letters, evidence, leases, sensitive, sql, waking
from notifyhub.providers import breaker


class Chores(NamedTuple):
    """The columns of chores.sql, which spares an idle stack the queries of each chore."""

    campaigns: bool
    checks: bool  # a lease, or a wait for a receipt, has ended
    replays: bool
    fallbacks: bool
    webhooks: bool
    outages: bool
    secrets: bool


def tick() -> None:
    """Safe to run twice at once."""
    now = timezone.now()
    [row] = sql.run_prepared("chores", now=now, soon=now + waking.LOOK_AHEAD)
    due = Chores(*map(bool, row))
    if due.campaigns:
        # Not a nudge, which ticks that have piled up on this queue would crowd out.
        broker.publish(queues.CONTROL, waking.PACE_TASK, expires=5)
    if due.checks:
        leases.recover(now)
    if due.replays:
        dead_letters.continue_replays()
    for queue in waking.with_due_work(queues.SENDING):
        waking.wake(queue)
    if due.fallbacks:
        waking.wake_for_coming_steps(now)
    if due.webhooks:
        dispatching.wake_if_due()
    if (due.outages and breaker.tend(now)) or (due.checks and _evidence_is_overdue(now)):
        # Asking vendors is too slow for here.
        broker.nudge(queues.BACKGROUND, "notifyhub.delivery.tasks.seek_evidence")
    if due.secrets:
        sensitive.erase_unneeded(now)


@sql.by_index()
def _evidence_is_overdue(now: datetime) -> bool:
    return evidence.overdue(now).exists()
