"""The rule for a message that a step made before its sequence was paused."""

import random
import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from notifyhub.delivery import sql
from notifyhub.delivery.rules.decisions import Decision, pause
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import PausedBy

# A step's idempotency key: its run's id, which is a UUID of version 7, and its place.
STEP_KEY = re.compile(r"([0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}):[0-9]+")
SHORTEST_HOLD = timedelta(seconds=2)
LONGEST_HOLD = timedelta(minutes=15)  # a pause may last for weeks, and hold a great many


def enforce(jobs: Sequence[Job]) -> dict[Job, Decision]:
    keys = ((job, STEP_KEY.fullmatch(job.notification.idempotency_key)) for job in jobs)
    if not (runs := {job: key[1] for job, key in keys if key}):
        return {}
    rows = sql.run_prepared("paused_sequences", ids=sql.array({*runs.values()}))
    paused = {str(id): rest for id, *rest in rows}
    return {job: _hold(job, *paused[id]) for job, id in runs.items() if id in paused}


def _hold(job: Job, sequence: str, since: datetime) -> Decision:
    wait = min(max((job.now - since) / 10, SHORTEST_HOLD), LONGEST_HOLD) * random.uniform(0.5, 1)
    return pause(job.now + wait, PausedBy.SEQUENCE, f"The sequence {sequence} is paused.")
