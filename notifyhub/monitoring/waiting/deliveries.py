"""Counting the deliveries that wait."""

from collections import Counter
from datetime import datetime, timedelta
from importlib.resources import files

from django.db.models import OuterRef, Subquery

from notifyhub import queues
from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.models import Pause, Run, RunState
from notifyhub.monitoring.waiting.causes import Cause, Wait
from notifyhub.monitoring.waiting.queries import run
from notifyhub.providers.models import ProviderState

SOON = timedelta(minutes=2)  # longer than any hold for a provider or an operator's pause
JUST_NOW = timedelta(seconds=5)  # a retry that has been due for longer waits for a worker
COUNT = files(__package__).joinpath("deliveries.sql").read_text(encoding="utf-8")


def count(now: datetime, most: int) -> list[Wait]:
    names = Campaign.objects.filter(id=OuterRef("campaign_id")).values("name")
    unfinished = Run.objects.filter(finished_at=None)
    runs = list(unfinished.values_list("id", "state", Subquery(names)))
    campaigns = {run_id: name for run_id, _, name in runs}
    down = ProviderState.objects.exclude(opened_at=None).values_list("name", flat=True)
    parameters = {
        "queues": list(queues.SENDING),
        "most": most,
        "now": now,
        "just_now": now - JUST_NOW,
        "soon": now + SOON,
        "pauses": [pause.key for pause in Pause.objects.all()],
        "paused_runs": [run_id for run_id, state, _ in runs if state == RunState.PAUSED],
        "down": ["", *down],  # one that was waiting to retry when a breaker opened names none
    }
    rows = run(COUNT, parameters)
    read: Counter[str] = Counter()
    for stretch, *_, amount, _since in rows:
        read[stretch] += amount
    return [
        Wait(
            queue,
            Cause(cause) if cause in Cause.values else Cause.DUE,
            pause or campaigns.get(run_id) or "",
            amount,
            since,
            or_more=read[stretch] == most,
            stretch=stretch,
        )
        for stretch, queue, cause, pause, run_id, amount, since in rows
    ]
