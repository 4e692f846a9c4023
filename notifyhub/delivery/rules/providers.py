"""The rule that gives each message its provider, or has it wait for one."""

from collections.abc import Sequence
from datetime import timedelta

from notifyhub.delivery.rules.decisions import Decision
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.send.retry_policy import recheck_after
from notifyhub.delivery.statuses import Reason, Status
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.capacity import Capacity, Full, Outage, Unavailable
from notifyhub.providers.routing import starting_after
from preferences.models import Kind


def assign(jobs: Sequence[Job], capacity: Capacity) -> dict[Job, Decision]:
    decisions = {}
    for job in jobs:
        if job.route:
            found = capacity.assign(_in_order(job), critical=job.kind == Kind.CRITICAL)
            if isinstance(found, Adapter):
                job.provider = found
            else:
                decisions[job] = _wait(job, found)
    return decisions


def _in_order(job: Job) -> Sequence[Adapter]:
    """The route, starting after the provider that last failed.

    A delivery with no attempt and no reason was never sent to its last provider, so that one has
    not failed.
    """
    delivery = job.delivery
    has_failed = delivery.attempts or delivery.reason
    return starting_after(job.route, delivery.provider) if has_failed else job.route


def _wait(job: Job, unavailable: Unavailable) -> Decision:
    name, urgent = unavailable.provider, job.delivery.urgent
    if isinstance(unavailable, Full):
        return Decision(Status.QUEUED, Reason.RATE_LIMIT, blocked_by=name)
    if isinstance(unavailable, Outage):
        until = job.now + recheck_after(job.now - unavailable.since, urgent=urgent)
        return Decision(Status.SCHEDULED, Reason.PROVIDER_DOWN, until=until, blocked_by=name)
    waited = job.now - job.notification.created_at
    least = timedelta() if urgent else recheck_after(waited, urgent=False)
    until = max(unavailable.until, job.now + least)
    detail = f"Waiting for its turn at {name}."
    return Decision(Status.SCHEDULED, Reason.RATE_LIMIT, detail, until, blocked_by=name)
