"""Turning a broadcast's people into chunks that workers can claim, a stretch at a time.

The caller commits a stretch's chunks together with the broadcast, which holds the cursor.
"""

from collections.abc import Sequence

from django.utils import timezone

from notifyhub.broadcasts import sql
from notifyhub.campaigns.expansion import CHUNK, STRETCH
from notifyhub.delivery.chunks import tallies
from notifyhub.delivery.models import Broadcast
from notifyhub.delivery.queue.wakeups import wake_for_chunks
from notifyhub.delivery.statuses import Reason, Status


def read(broadcast: Broadcast, most: int | None = None) -> list[int]:
    """The next members of its list, in order. Moves the cursor past them."""
    run, most = broadcast.run, most or STRETCH
    [(people,)] = sql.run(
        "members",
        list=run.list_id,
        last_id=run.last_member_id,
        after=broadcast.cursor or 0,
        most=most,
    )
    broadcast.cursor = people[-1] if len(people) == most else None
    return list(people)


def write(broadcast: Broadcast, people: Sequence[int]) -> None:
    """These people, in ascending order, without the actor."""
    run, now = broadcast.run, timezone.now()
    if not (people := [id for id in people if id != run.actor_id]):
        return
    chunks = []
    for start in range(0, len(people), CHUNK):
        part, position = people[start : start + CHUNK], (broadcast.people + start) // CHUNK
        tier = len(str(position)) if position else 0
        chunks.append({"recipients": sql.array(part), "size": len(part), "tier": tier})
    broadcast.people += len(people)
    status, reason = (
        (Status.SCHEDULED, Reason.SEND_AT) if run.occurrence > now else (Status.QUEUED, "")
    )
    # A message replaces older ones from the moment that it has rows, so these get theirs at once.
    due_at = run.started_at if run.collapse_key else run.occurrence
    queues = list(dict.fromkeys(map(run.queue_for, run.channels)))
    sql.run(
        "write_chunks",
        rows=sql.rows(chunks),
        run=run.pk,
        producer=run.producer_id,
        queues=queues,
        due_at=due_at,
        status=status,
        reason=reason,
    )
    for queue in queues:
        tallies.add(run.pk, queue.partition(".")[0], {status: len(people)})
        if due_at <= now:
            wake_for_chunks(queue, due_at)
