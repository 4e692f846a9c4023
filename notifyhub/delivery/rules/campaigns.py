"""The rule for what the pacer had already released when a campaign was paused or cancelled."""

from notifyhub.delivery.models import RunState
from notifyhub.delivery.rules.decisions import Decision, pause, skip
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import PausedBy, Reason

CANCELLED = skip(Reason.CANCELLED, "The campaign was cancelled.")


def stopped(job: Job) -> Decision | None:
    run = job.notification.run
    if run and (actor := run.cancelled_channels.get(job.delivery.channel)):
        return skip(Reason.CANCELLED, f"By {actor}.")
    if run is None or run.state == RunState.RUNNING:
        return None
    if run.state == RunState.CANCELLED:
        return CANCELLED
    # Due now, because the delivery returns to the pacer, which keeps it until the resume.
    return pause(job.now, PausedBy.CAMPAIGN, "The campaign is paused.")
