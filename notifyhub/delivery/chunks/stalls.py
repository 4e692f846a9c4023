"""A campaign whose providers are down or paused rests, and tries a few people now and then."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from notifyhub.delivery import sql
from notifyhub.delivery.models import Chunk, Stall
from notifyhub.delivery.queue.change import Change
from notifyhub.delivery.statuses import Reason, Status

REST = timedelta(seconds=4)
# The people who are tried after a rest. As many must be blocked in a row before the untried ones
# rest too, since some of those may have a provider that works.
PROBE = 50


def is_blocked(change: Change, in_service: Collection[str]) -> bool:
    """Whether a run's delivery waits for an outage, a throttle or an operator's pause."""
    is_held = change.status == Status.SCHEDULED and change.delivery.run_id
    return bool(is_held and change.blocker and change.blocker not in in_service)


def note(
    chunk: Chunk | None,
    changes: Sequence[Change],
    in_service: Collection[str],
    now: datetime,
    *,
    any_went: bool,
) -> None:
    """Note what a batch met. `chunk` is where it came from, unless that was the queue's rows."""
    blocked = [c for c in changes if c.delivery.is_paced and is_blocked(c, in_service)]
    keys = [(c.delivery.run_id, c.delivery.queue, c.blocker) for c in blocked]
    reasons = {key: change.reason for key, change in zip(keys, blocked, strict=True)}
    streaks = Counter(keys)
    chunk = chunk if chunk and chunk.is_paced else None
    if chunk and (source := (chunk.run_id, chunk.queue, chunk.blocked_by)) not in streaks:
        if blocked and not (any_went or chunk.blocked_by):
            streaks[source], reasons[source] = len(blocked), blocked[0].reason
        else:
            sql.run_prepared("end_stall", run=chunk.run_id, queue=chunk.queue, by=chunk.blocked_by)
    rows = [
        {
            "run_id": key[0],
            "queue": key[1],
            "blocked_by": key[2],
            "reason": reasons[key],
            "streak": n,
        }
        for key, n in streaks.items()
    ]
    if rows:
        sql.run("stall", rows=sql.rows(rows), least=PROBE, now=now, until=now + REST)


def explain(chunks: Collection[Chunk]) -> None:
    """For display, give people who have not been tried the cause that stalls their run."""
    untried = [each for each in chunks if not (each.blocked_by or each.reason == Reason.SEND_AT)]
    found = Stall.objects.filter(run__in={each.run_id for each in untried}, until__isnull=False)
    stalled, causes = set(), {}
    for stall in found.order_by("until"):
        if stall.blocked_by:
            causes[stall.run_id, stall.queue] = stall.reason, stall.blocked_by
        else:
            stalled.add((stall.run_id, stall.queue))
    for chunk in untried:
        if (key := (chunk.run_id, chunk.queue)) in stalled and key in causes:
            chunk.status, (chunk.reason, chunk.blocked_by) = Status.SCHEDULED, causes[key]
