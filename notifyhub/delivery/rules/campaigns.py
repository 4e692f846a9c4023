"""The rules for what was already on its way when a campaign or a broadcast was stopped."""

from collections.abc import Sequence

from notifyhub.delivery.models import CancelledPerson, RunState
from notifyhub.delivery.rules.decisions import Decision, pause, skip
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import PausedBy, Reason

CANCELLED = skip(Reason.CANCELLED, "The campaign was cancelled.")
BROADCAST_CANCELLED = skip(Reason.CANCELLED, "The broadcast was cancelled.")


def stopped(job: Job) -> Decision | None:
    run = job.notification.run
    if run and (actor := run.cancelled_channels.get(job.delivery.channel)):
        return skip(Reason.CANCELLED, f"By {actor}.")
    if run is None or run.state == RunState.RUNNING:
        return None
    if run.state == RunState.CANCELLED:
        return BROADCAST_CANCELLED if run.broadcast_id else CANCELLED
    # Due now, because the delivery returns to the pacer, which keeps it until the resume.
    return pause(job.now, PausedBy.CAMPAIGN, "The campaign is paused.")


def cancelled_people(jobs: Sequence[Job]) -> dict[Job, Decision]:
    """Those who were cancelled one by one, before their run had read them."""
    places = {
        job: (run.pk, job.notification.recipient_id or 0)
        for job in jobs
        if (run := job.notification.run) and run.has_cancelled_people
    }
    if not places:
        return {}
    runs, people = {run for run, _ in places.values()}, {id for _, id in places.values()}
    noted = CancelledPerson.objects.filter(run__in=runs, recipient_id__in=people)
    asked = {(each.run_id, each.recipient_id, each.channel): each.asked_by for each in noted}
    return {
        job: skip(Reason.CANCELLED, f"By {actor}.")
        for job, place in places.items()
        if (actor := asked.get((*place, "")) or asked.get((*place, job.channel)))
    }
