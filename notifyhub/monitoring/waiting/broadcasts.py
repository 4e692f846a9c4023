"""Counting the people who wait in broadcasts' chunks."""

from collections import Counter
from datetime import datetime

from notifyhub.campaigns import holdups
from notifyhub.core import queues
from notifyhub.monitoring import released, sql
from notifyhub.monitoring.waiting.causes import Cause, Wait


def count(now: datetime, most: int) -> list[Wait]:
    if not (rows := sql.run("waiting_broadcasts", queues=list(queues.SENDING), now=now, most=most)):
        return []
    held, unclaimed = holdups.causes(now), released.by_queue(now)
    read: Counter[str] = Counter()
    for stretch, *_, chunks, _people, _since in rows:
        read[stretch] += chunks
    waits = []
    for stretch, queue, blocked_by, has_started, is_later, _, people, since in rows:
        if has_started or is_later:
            cause = Cause.SENDING if has_started else Cause.SEND_AT
        elif blocked_by in held:
            cause = Cause(held[blocked_by])
        else:
            cause, since = Cause.DUE, unclaimed[queue].since if queue in unclaimed else now
        pause = blocked_by if cause == Cause.PAUSED else ""
        waits.append(Wait(queue, cause, pause, people, since, read[stretch] == most, stretch))
    return waits
