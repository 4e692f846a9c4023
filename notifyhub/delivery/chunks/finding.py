"""Which chunks hold a person."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from notifyhub.delivery import sql
from notifyhub.delivery.chunks import ids
from notifyhub.delivery.models import Run


class Place(NamedTuple):
    recipient_id: int
    run_id: int | None = None  # None for every run
    queue: str | None = None  # None for every channel


def places_of(message_ids: Collection[UUID]) -> set[Place]:
    """What the ids of runs' notifications or deliveries stand for. Others are ignored."""
    runs, places = runs_of(message_ids), set()
    for id in message_ids:
        if (run := runs.get(ids.first_id_of(id))) and ids.channel_of(id) < len(run.channels):
            is_delivery = ids.channel_of(id) >= 0
            queue = run.queue_for(run.channels[ids.channel_of(id)]) if is_delivery else None
            places.add(Place(ids.recipient_of(id), run.pk, queue))
    return places


def runs_of(message_ids: Collection[UUID]) -> dict[UUID, Run]:
    """By `first_id`."""
    first_ids = {ids.first_id_of(id) for id in message_ids if ids.is_derived(id)}
    return {run.first_id: run for run in Run.objects.filter(first_id__in=first_ids)}


def holding(places: Collection[Place]) -> dict[int, set[int]]:
    """The ids of the chunks, each with those of the people that it holds."""
    found = defaultdict(set)
    if places:
        rows = sql.rows(place._asdict() for place in places)
        for chunk_id, recipient_id in sql.run("chunks_holding", rows=rows):
            found[chunk_id].add(recipient_id)
    return dict(found)
