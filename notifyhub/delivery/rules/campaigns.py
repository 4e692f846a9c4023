"""The rule for what was already on its way when a campaign or a broadcast was stopped."""

from notifyhub.delivery.models import RunState
from notifyhub.delivery.rules.decisions import Decision, pause, skip
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import PausedBy, Reason

CANCELLED = skip(Reason.CANCELLED, "The campaign was cancelled.")
BROADCAST_CANCELLED = skip(Reason.CANCELLED, "The broadcast was cancelled.")


def stopped(job: Job) -> Decision | None:
    run = job.notification.run
    if run and (actor := run.cancelled_by(job.notification.recipient_id, job.delivery.channel)):
        return skip(Reason.CANCELLED, f"By {actor}.")
    if run is None or run.state == RunState.RUNNING:
        return None
    if run.state == RunState.CANCELLED:
        return BROADCAST_CANCELLED if run.broadcast_id else CANCELLED
    # Due now, because the delivery returns to the pacer, which keeps it until the resume.
    return pause(job.now, PausedBy.CAMPAIGN, "The campaign is paused.")
