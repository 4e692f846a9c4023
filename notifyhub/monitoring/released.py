"""The people in chunks who wait only for a worker.

A chunk keeps its campaign's due time, which says nothing of the workers. So the age of a queue's
chunks is the time for which they have not changed, as the background worker last noted it.
"""

from collections import Counter
from datetime import datetime
from typing import NamedTuple

from notifyhub.campaigns import holdups
from notifyhub.core import queues
from notifyhub.monitoring import sql
from notifyhub.monitoring.models import ReleasedChunks


class Released(NamedTuple):
    people: int
    checksum: str
    since: datetime


def by_queue(now: datetime) -> dict[str, Released]:
    """Those whom an outage or a pause holds up are left out."""
    causes = list(holdups.causes(now))
    if not (rows := sql.run("released_chunks", queues=list(queues.SENDING), held=causes, now=now)):
        return {}
    held = holdups.by_stream(now)
    people, checksums = Counter[str](), Counter[str]()
    oldest = {queue: due_at for _, queue, *_, due_at in rows if due_at}
    for run_id, queue, blocked_by, amount, checksum, _ in rows:
        if (run_id, queue, blocked_by) not in held:
            people[queue] += amount
            checksums[queue] += checksum
    noted = {(each.queue, each.checksum): each.since for each in ReleasedChunks.objects.all()}
    found = {}
    for queue, checksum in checksums.items():
        since = min(noted.get((queue, str(checksum)), now), oldest.get(queue, now))
        found[queue] = Released(people[queue], str(checksum), since)
    return found


def note(now: datetime) -> None:
    found = by_queue(now)
    ReleasedChunks.objects.exclude(queue__in=found).delete()
    for queue, released in found.items():
        values = {"checksum": released.checksum, "since": released.since}
        ReleasedChunks.objects.update_or_create(queue=queue, defaults=values)
