"""A chain's step is looked at again at the moment of sending."""

from collections.abc import Sequence

from notifyhub.delivery import chains
from notifyhub.delivery.jobs import Job
from notifyhub.delivery.rules import timing
from notifyhub.delivery.rules.decisions import Decision, hold, skip
from notifyhub.delivery.statuses import ARRIVED, OPEN, Reason


def check(jobs: Sequence[Job], *, dry_run: bool) -> dict[Job, Decision]:
    steps = [j for j in jobs if j.delivery.step is not None and not chains.always_goes(j.delivery)]
    if dry_run or not steps:
        return {}
    loaded = chains.load({job.notification.id for job in steps})
    decisions = {job: _decide(job, loaded[job.notification.id]) for job in steps}
    return {job: decision for job, decision in decisions.items() if decision}


def _decide(job: Job, chain: chains.Chain) -> Decision | None:
    step = job.delivery
    if ending := chains.ending(step, chain):
        return skip(Reason(ending.reason), ending.detail)
    hopes = [other for other in chains.before(step, chain) if not chains.missed(other)]
    if not hopes:
        return None
    if step.step_after is None:
        return _without_failure(job, hopes)
    if step.reason in (Reason.QUIET_HOURS, Reason.PAUSED) and not timing.expired(job):
        # Steps that were held together keep their distance when they are let go.
        starts = [
            other.due_at - other.step_after for other in hopes if other.step_after is not None
        ]
        if starts and (until := max(starts) + step.step_after) > job.now:
            return hold(until, Reason.FALLBACK, "The steps before it get their time first.")
    return None


def _without_failure(job: Job, hopes: chains.Chain) -> Decision:
    """A step that goes only on failure has waited as long as it may, and heard of none."""
    statuses = {other.status for other in hopes}
    if statuses.isdisjoint(ARRIVED) and (expired := timing.expired(job)):
        return expired
    if statuses.isdisjoint(OPEN) or timing.expired(job):
        return skip(Reason.NOT_NEEDED, "No failure was reported before it.")
    return hold(job.now + chains.FAILURE_WAIT, Reason.FALLBACK)
