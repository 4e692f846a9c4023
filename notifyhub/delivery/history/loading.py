"""Whole notifications by their ids, from wherever they are: the queue, the log or a chunk."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Model, QuerySet, prefetch_related_objects

from notifyhub.database import instances
from notifyhub.database.planning import reads_by_index
from notifyhub.delivery import sql
from notifyhub.delivery.chunks import finding, ids, planning, stalls
from notifyhub.delivery.models import Chunk, Delivery, Event, EventKind, Notification, Run
from notifyhub.delivery.send.run_content import attach_runs
from notifyhub.delivery.statuses import PausedBy, Reason, Status


@reads_by_index()
def load(notification_ids: Sequence[UUID]) -> list[Notification]:
    """In the order given, with their deliveries and events. Unknown ids are left out."""
    found = Delivery.history.among("notification", notification_ids)
    found = found.select_related("template_version").defer("template_version__content")
    everything = with_pending(found, notification_ids)
    known = Notification.history.among("id", notification_ids)
    by_id = {each.id: each for each in known.select_related("recipient", "producer", "digest")}
    by_id |= _implied(everything, by_id.keys())
    attach_runs(by_id.values())

    deliveries = defaultdict(list)
    for delivery in everything:
        deliveries[delivery.notification_id].append(delivery)
    events = defaultdict(list)
    for event in Event.history.among("delivery", [delivery.id for delivery in everything]):
        events[event.delivery_id].append(event)
    for notification in by_id.values():
        _attach_many(notification, "deliveries", deliveries[notification.id])
        for delivery in deliveries[notification.id]:
            instances.attach(delivery, "notification", notification)
            _attach_many(delivery, "events", [*_wait_for_its_time(delivery), *events[delivery.id]])
    prefetch_related_objects(list(by_id.values()), "producer", "actor")
    return [by_id[id] for id in notification_ids if id in by_id]


def load_one(id: UUID) -> Notification:
    for notification in load([id]):
        return notification
    raise Notification.DoesNotExist


def with_pending(stored: QuerySet[Delivery], notification_ids: Collection[UUID]) -> list[Delivery]:
    """These deliveries, and those that these notifications have in chunks, in order of id."""
    # Chunks first: a delivery that leaves one meanwhile is then found twice, and never missed.
    pending = _in_chunks(notification_ids)
    for delivery in pending:
        if delivery.reason == Reason.PAUSED:
            delivery.paused_by = delivery.blocked_by or PausedBy.CAMPAIGN
    return sorted(_merged(list(stored), pending), key=lambda each: each.id)


def ids_in_chunks(
    run: Run, after: UUID, before: UUID, most: int, *, newest_first: bool = False, status: str = ""
) -> list[UUID]:
    """A run's notifications that are in chunks, between two of its ids."""
    people = sql.run(
        "people_in_chunks",
        run=run.pk,
        low=ids.recipient_of(after) + 1,
        high=ids.recipient_of(before),
        sign=-1 if newest_first else 1,
        status=status,
        most=most,
    )
    return [ids.notification_id(run.first_id, person) for (person,) in people]


@reads_by_index()
def campaign_ids_of(recipient_ids: Collection[int]) -> set[UUID]:
    """These people's notifications that may have no row: those in chunks and in compact records."""
    holding = finding.holding([finding.Place(id) for id in recipient_ids])
    first_ids = Chunk.objects.filter(id__in=holding).values_list("id", "run__first_id")
    pending = {
        ids.notification_id(first, id) for chunk, first in first_ids for id in holding[chunk]
    }
    compact = Delivery.history.compact_for(recipient_ids)
    return {*pending, *compact.values_list("notification", flat=True)}


def _in_chunks(notification_ids: Collection[UUID]) -> list[Delivery]:
    places = finding.places_of(notification_ids)
    while True:
        holding = finding.holding(places)
        chunks = list(Chunk.objects.filter(id__in=holding).select_related("run"))
        if sum(holding[each.pk] <= {*each.recipients} for each in chunks) == len(holding):
            break  # otherwise a worker has just moved one of the people
    stalls.explain(chunks)
    return [
        delivery
        for chunk in chunks
        for delivery in (
            planning.in_flight(chunk, holding[chunk.pk])
            if chunk.started_at
            else planning.unstarted(chunk, holding[chunk.pk], chunk.run.started_at)
        )
    ]


def _merged(stored: Sequence[Delivery], pending: Sequence[Delivery]) -> list[Delivery]:
    """What is stored is newer. Until a chunk starts, its deliveries' ids are not final."""
    taken = {delivery.id for delivery in stored}
    begun = {(delivery.notification_id, delivery.channel) for delivery in stored}
    return [
        *stored,
        *(d for d in pending if d.started_at and d.id not in taken),
        *(d for d in pending if not d.started_at and (d.notification_id, d.channel) not in begun),
    ]


def _implied(deliveries: Iterable[Delivery], known: Collection[UUID]) -> dict[UUID, Notification]:
    people = defaultdict(set)
    for delivery in deliveries:
        if delivery.notification_id not in known and ids.is_derived(delivery.id):
            people[delivery.run_id, delivery.due_at].add(ids.recipient_of(delivery.id))
    runs = Run.objects.in_bulk({run_id for run_id, _ in people})
    return {
        notification.id: notification
        for (run_id, due_at), recipient_ids in people.items()
        if run_id in runs
        for notification in planning.notifications(runs[run_id], recipient_ids, due_at)
    }


def _wait_for_its_time(delivery: Delivery) -> list[Event]:
    """A run stores no event for this wait, since its times show it."""
    notification, run = delivery.notification, delivery.notification.run
    due_at = run.occurrence if run and run.broadcast_id else notification.occurred_at
    if not ids.is_derived(delivery.id) or due_at <= notification.created_at:
        return []
    return [
        Event(
            id=notification.id,
            delivery=delivery,
            at=notification.created_at,
            kind=EventKind.DECISION,
            status=Status.SCHEDULED,
            reason=Reason.SEND_AT,
            due_at=due_at,
        )
    ]


def _attach_many(instance: Model, relation: str, related: Sequence[Model]) -> None:
    """Cache related instances, as `prefetch_related` would have."""
    cached: Any = getattr(instance, relation).all()
    cached._result_cache, cached._prefetch_done = list(related), True
    instance.__dict__.setdefault("_prefetched_objects_cache", {})[relation] = cached
