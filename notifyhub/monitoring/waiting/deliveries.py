"""Counting the deliveries that wait."""

from collections import Counter
from datetime import datetime, timedelta

from notifyhub.core import queues
from notifyhub.delivery.models import PACED, Pause, Run, RunState
from notifyhub.monitoring import sql
from notifyhub.monitoring.waiting.causes import Cause, Wait
from notifyhub.providers.models import ProviderState

SOON = timedelta(minutes=2)  # longer than any hold for a provider or an operator's pause
JUST_NOW = timedelta(seconds=5)  # a retry that has been due for longer waits for a worker
COLUMNS = (
    "queue, lane, CASE WHEN producer_id = 0 THEN run_id END AS run_id, status, reason, paused_by,"
    " blocked_by, due_at, delayed_since, started_at, updated_at"
)
COUNT = sql.statement("waiting_deliveries").format(columns=COLUMNS)


def count(now: datetime, most: int) -> list[Wait]:
    runs = dict(Run.objects.filter(PACED).values_list("id", "state"))
    down = ProviderState.objects.exclude(opened_at=None).values_list("name", flat=True)
    parameters = {
        "queues": list(queues.SENDING),
        "most": most,
        "now": now,
        "just_now": now - JUST_NOW,
        "soon": now + SOON,
        "pauses": [pause.key for pause in Pause.objects.all()],
        "runs": list(runs),
        "paused_runs": [run for run, state in runs.items() if state == RunState.PAUSED],
        "down": ["", *down],  # "": claimed and retrying deliveries name no provider
    }
    rows = sql.run_text(COUNT, parameters)
    read: Counter[str] = Counter()
    for stretch, *_, amount, _since in rows:
        read[stretch] += amount
    return [
        Wait(
            queue,
            Cause(cause) if cause in Cause.values else Cause.DUE,
            pause or "",
            amount,
            since,
            or_more=read[stretch] == most,
            stretch=stretch,
            run=run,
        )
        for stretch, queue, cause, pause, run, amount, since in rows
    ]
