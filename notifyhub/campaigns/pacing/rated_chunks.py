"""Releasing people from chunks under a rate, which counts deliveries: one for each address."""

from collections.abc import Sequence
from copy import copy
from datetime import datetime

from django.db.models import QuerySet

from notifyhub.campaigns.pacing.sharing import Stream
from notifyhub.delivery.chunks import addresses, tallies
from notifyhub.delivery.models import Chunk, ChunkState, Run
from notifyhub.delivery.statuses import Status

MOST_CHUNKS = 25  # in one step, since people with no address use up no rate


def release(stream: Stream, amount: int, now: datetime) -> int:
    """Returns how many deliveries were released. The last person's may exceed `amount`."""
    run = Run.objects.defer("data", "data_by_locale").get(pk=stream.run)
    due = _chunks(stream, ChunkState.WAITING).filter(due_at__lte=now).order_by("due_at", "id")
    released = 0
    for _ in range(MOST_CHUNKS):
        if released >= amount or not (chunk := due.select_for_update(skip_locked=True).first()):
            break
        counts = addresses.count(run, chunk.channel, chunk.recipients)
        people = _enough(counts, amount - released)
        _release(chunk, people, sum(counts[:people]))
        released += sum(counts[:people])
    return released


def take_back(stream: Stream) -> None:
    """For chunks that were released before the stream had a rate."""
    free = (
        _chunks(stream, ChunkState.RELEASED).filter(weight=None).select_for_update(skip_locked=True)
    )
    Chunk.objects.filter(id__in=list(free.values_list("id", flat=True))).update(
        state=ChunkState.WAITING
    )


def _chunks(stream: Stream, state: ChunkState) -> QuerySet[Chunk]:
    place = {"queue": stream.queue, "region": stream.region, "blocked_by": stream.blocked_by}
    return Chunk.objects.filter(run=stream.run, state=state, **place)


def _enough(counts: Sequence[int], amount: int) -> int:
    """How many of the first people it takes to have this many deliveries."""
    for people, count in enumerate(counts, 1):
        if (amount := amount - count) <= 0:
            return people
    return len(counts)


def _release(chunk: Chunk, people: int, deliveries: int) -> None:
    part = chunk
    if people < chunk.size:
        part = copy(chunk)
        part.pk, part.recipients, part.size = None, chunk.recipients[:people], people
        chunk.recipients, chunk.size = chunk.recipients[people:], chunk.size - people
        chunk.save(update_fields=["recipients", "size"])
    if part.status != Status.QUEUED:
        tallies.add(part.run_id, part.channel, {part.status: -people, Status.QUEUED: people})
    part.state, part.status, part.weight = ChunkState.RELEASED, Status.QUEUED, deliveries / people
    part.save()
