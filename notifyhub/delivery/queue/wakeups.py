"""Telling workers that there is work. It is best effort: the tick finds whatever is missed."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from notifyhub.core import broker
from notifyhub.core.queues import BACKGROUND, CONTROL, HIGH
from notifyhub.delivery import sql
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import poller
from notifyhub.delivery.queue.signals import Traffic
from notifyhub.delivery.statuses import Status
from notifyhub.providers.routing import offered_channels

SEND_TASK = "notifyhub.delivery.tasks.send"
PACE_TASK = "notifyhub.campaigns.tasks.pace"
BROADCASTS_TASK = "notifyhub.broadcasts.tasks.advance"
SEQUENCES_TASK = "notifyhub.sequences.tasks.advance"
MOST_IDS = 500
LOOK_AHEAD = timedelta(seconds=2)  # two ticks, so that one may be late
SLICE = timedelta(milliseconds=200)

_traffic = Traffic()


def wake(queue: str, ids: Iterable[object] = ()) -> None:
    broker.try_publish(queue, SEND_TASK, [str(id) for id in ids], queue_name=queue)


def wake_any(queue: str) -> None:
    """A channel that is not offered has no workers, yet its deliveries must reach an end."""
    worker = queue if queue.partition(".")[0] in offered_channels() else BACKGROUND
    broker.try_publish(worker, SEND_TASK, [], queue_name=queue)


def wake_pacer() -> None:
    transaction.on_commit(lambda: broker.try_publish(CONTROL, PACE_TASK))


def wake_broadcasts() -> None:
    transaction.on_commit(lambda: broker.try_publish(BACKGROUND, BROADCASTS_TASK))


def wake_for_chunks(queue: str, due_at: datetime) -> None:
    """For a broadcast's chunks, after the caller's commit."""

    def wake_unless_polled() -> None:
        if not poller.will_find(queue, due_at, signal=queue in HIGH):
            wake_any(queue)

    transaction.on_commit(wake_unless_polled)


def wake_sequences() -> None:
    transaction.on_commit(lambda: broker.try_publish(BACKGROUND, SEQUENCES_TASK))


def wake_for(deliveries: Iterable[Delivery]) -> None:
    """Wake workers after the caller's commit, since before it they would find nothing."""
    transaction.on_commit(lambda: _wake_for(deliveries))


def _wake_for(deliveries: Iterable[Delivery]) -> None:
    by_queue = defaultdict(list)
    for delivery in deliveries:
        if delivery.status == Status.QUEUED:
            by_queue[delivery.queue].append(delivery)
    _traffic.add(sum(map(len, by_queue.values())))
    for queue, queued in by_queue.items():
        signal = queue in HIGH and _traffic.is_light
        if not poller.will_find(queue, max(each.due_at for each in queued), signal=signal):
            wake(queue, [delivery.id for delivery in queued[:MOST_IDS]])


def with_due_work(queues: Iterable[str]) -> list[str]:
    found = sql.run_prepared("due_queues", queues=list(queues), now=timezone.now())
    return [queue for (queue,) in found]


def wake_for_coming_steps(now: datetime) -> None:
    """Schedule tasks for fallback steps that are due soon: the tick could be a second late."""
    for queue, at in sql.run("coming_steps", now=now, until=now + LOOK_AHEAD, slice=SLICE):
        broker.try_publish(queue, SEND_TASK, [], eta=at, queue_name=queue)
