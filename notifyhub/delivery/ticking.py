"""The tick: each second, find in PostgreSQL whatever Redis or a worker has forgotten."""

from django.utils import timezone

from notifyhub import broker, queues
from notifyhub.callbacks import dispatching
from notifyhub.delivery import dead_letters, evidence, leases, sensitive, sql
from notifyhub.delivery.waking import wake, wake_for_coming_steps, with_due_work
from notifyhub.providers import breaker


def tick() -> None:
    """Safe to run twice at once."""
    now = timezone.now()
    leases.recover(now)
    dead_letters.continue_replays()
    for queue in with_due_work(queues.SENDING):
        wake(queue)
    wake_for_coming_steps(now)
    dispatching.wake_if_due()
    with sql.by_index():
        questions = evidence.overdue(now).exists()
    if breaker.tend(now) or questions:  # asking vendors is too slow for here
        broker.nudge(queues.BACKGROUND, "notifyhub.delivery.tasks.seek_evidence")
    sensitive.erase_unneeded(now)
