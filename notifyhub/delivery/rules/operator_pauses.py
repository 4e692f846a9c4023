"""The rule for what an operator has paused. It applies to critical messages too."""

from collections.abc import Sequence

from notifyhub.database import instances
from notifyhub.delivery.models import Pause, PauseScope
from notifyhub.delivery.rules.decisions import Decision, pause
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.send.retry_policy import recheck_after
from notifyhub.producers.models import Producer


def enforce(jobs: Sequence[Job]) -> dict[Job, Decision]:
    """A paused provider leaves the route, so its messages wait only if they have no other."""
    pauses = {(p.scope, p.name): p for p in instances.everything(Pause)} if jobs else {}
    if not pauses:
        return {}
    producers = dict(Producer.objects.values_list("id", "name"))
    decisions = {}
    for job in jobs:
        stops = [
            pauses.get((PauseScope.TYPE, job.type.key)),
            pauses.get((PauseScope.PRODUCER, producers.get(job.notification.producer_id, ""))),
            pauses.get((PauseScope.TENANT, job.notification.tenant_id or "")),
        ]
        if working := [p for p in job.route if (PauseScope.PROVIDER, p.name) not in pauses]:
            job.route = working
        elif job.route:
            stops.append(pauses[PauseScope.PROVIDER, job.route[0].name])
        if stop := next(filter(None, stops), None):
            decisions[job] = _hold(job, stop)
    return decisions


def _hold(job: Job, stop: Pause) -> Decision:
    wait = recheck_after(job.now - stop.created_at, urgent=job.delivery.urgent)
    return pause(job.now + wait, stop.key, f"An operator has paused the {stop}.")
