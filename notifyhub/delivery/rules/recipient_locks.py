"""The lock on each person that makes caps, cooldowns and collapse keys exact."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta

from notifyhub.delivery.queue import locks
from notifyhub.delivery.rules.decisions import Decision, hold
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import Reason

LOOK_AGAIN = timedelta(milliseconds=250)
BUSY = "Another worker is deciding about a message to this person."


@contextmanager
def locked(jobs: Collection[Job]) -> Iterator[dict[Job, Decision]]:
    """A transaction, with a hold for each job whose person another worker keeps locked."""
    people = {job.notification.recipient_id or 0 for job in jobs}
    with locks.locking_people(people, urgent=any(job.delivery.urgent for job in jobs)) as busy:
        yield {
            job: hold(job.now + LOOK_AGAIN, Reason.ORDERING, BUSY)
            for job in jobs
            if job.notification.recipient_id in busy
        }
