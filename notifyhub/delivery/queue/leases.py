"""A worker's right to send a delivery: claimed, started, and recovered if the worker is lost."""

import json
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import chain, zip_longest
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import Case, F, Q, When
from django.utils import timezone

from notifyhub.database import instances
from notifyhub.delivery import sql
from notifyhub.delivery.models import Chunk, ChunkState, Delivery, EventKind, Lane
from notifyhub.delivery.queue.transitions import Change, locked, write
from notifyhub.delivery.receipts import store
from notifyhub.delivery.send import retry_policy
from notifyhub.delivery.statuses import Reason, Status
from notifyhub.providers.outcomes import Result

LEASE = timedelta(seconds=30)
SUSPECT_AFTER = 2  # lost leases
# Two more while claimed alone: a healthy delivery can lose one lease to a stalled worker or a
# dropped connection.
DEAD_AFTER = SUSPECT_AFTER + 2
RECOVERY_BATCH = 2000


class Claimed(list[Delivery]):
    broadcasts_due = False  # on the same queue


def claim(
    queue: str,
    ids: Sequence[str],
    limit: int,
    now: datetime,
    *,
    suspects: bool = True,
    rooms: Mapping[str, int] | None = None,
) -> Claimed:
    """Lease due deliveries, in equal shares for their producers.

    `rooms` maps each available provider to how many of the deliveries that wait for it may be
    claimed.
    """
    parameters = {
        "queue": queue,
        "ids": sql.array(ids),
        "limit": limit,
        "suspects": suspects,
        "rooms": json.dumps(rooms or {}),
        "now": now,
        "until": now + LEASE,
    }
    query = sql.statement("claim").format(columns=instances.columns(Delivery))
    rows = instances.returned(Delivery, query, **parameters)
    claimed = Claimed(_in_turns([row for row in rows if row.id]))
    claimed.broadcasts_due = len(claimed) < len(rows)
    return claimed


def _in_turns(claimed: Sequence[Delivery]) -> list[Delivery]:
    """Critical ones first, and producers alternate: the first get a provider's scarce room."""
    groups = defaultdict(list)
    for delivery in sorted(claimed, key=attrgetter("id")):
        groups[delivery.lane, delivery.producer_id].append(delivery)
    turns = zip_longest(*random.sample(list(groups.values()), len(groups)))
    return sorted(filter(None, chain.from_iterable(turns)), key=attrgetter("lane"))


def start(rows: Sequence[dict[str, Any]], now: datetime) -> set[str]:
    """Mark deliveries as started. Returns the ids of those still leased, which may be sent."""
    started = {id for (id,) in sql.run_on("start", rows, now=now)} if rows else set()
    reset_lost_leases([row for row in rows if row["id"] not in started])
    return started


@transaction.atomic
def renew(deliveries: Sequence[Delivery]) -> None:
    """Extend the leases of deliveries whose vendor has not answered yet."""
    until = timezone.now() + LEASE
    chunk_ids = {delivery.plan.chunk.pk for delivery in deliveries if delivery.plan}
    leased = Chunk.objects.filter(id__in=chunk_ids, state=ChunkState.LEASED).select_for_update()
    Chunk.objects.filter(id__in=leased.order_by("id").values("id")).update(leased_until=until)
    ours = {delivery.id: delivery.lease for delivery in deliveries}
    sending = locked(Delivery.objects.filter(id__in=ours, status=Status.SENDING))
    held = [row.id for row in sending if row.lease == ours[row.id]]
    Delivery.objects.filter(id__in=held).update(check_at=until)


def release(delivery: Delivery) -> Change:
    """Return a delivery to the queue, keeping its position."""
    return Change(delivery, Status.QUEUED, logged=False)


@sql.by_index()
def recover(now: datetime) -> None:
    expired = Delivery.objects.filter(status=Status.SENDING, check_at__lte=now)
    expired = expired.select_for_update(of=["self"], skip_locked=True).defer("content")
    deliveries = list(expired.select_related("notification").order_by("check_at")[:RECOVERY_BATCH])
    changes = [_recovery(delivery, now) for delivery in deliveries]
    write(changes, now)
    store.follow_early_failures(changes, now)
    # A delivery that has just gone back to the pacer gets its lane when the pacer releases it.
    recurs = When(lost_leases__gte=SUSPECT_AFTER - 1, lane__lt=Lane.PACED, then=Lane.SUSPECT)
    Delivery.objects.filter(id__in=[delivery.id for delivery in deliveries]).update(
        lost_leases=F("lost_leases") + 1, lane=Case(recurs, default=F("lane") + 0)
    )


def reset_lost_leases(rows: Sequence[dict[str, Any]]) -> None:
    """Reset lost leases, and take these deliveries out of the suspect lane.

    This worker survived preparing them, so they do not crash workers.
    """
    if not rows:
        return
    lanes = {row["id"]: row["lane"] for row in rows}
    marked = Delivery.objects.filter(Q(lost_leases__gt=0) | Q(lane=Lane.SUSPECT), id__in=lanes)
    with transaction.atomic():
        deliveries = list(locked(marked))
        for delivery in deliveries:
            delivery.lost_leases = 0
            if delivery.lane == Lane.SUSPECT:
                delivery.lane = lanes[str(delivery.id)]
        Delivery.objects.bulk_update(deliveries, ["lost_leases", "lane"])


def has_lost_leases(delivery: Delivery) -> bool:
    return bool(delivery.lost_leases or delivery.lane == Lane.SUSPECT)


def _recovery(delivery: Delivery, now: datetime) -> Change:
    if delivery.started_at:
        change = Change(
            delivery,
            detail="The worker stopped while sending.",
            kind=EventKind.ATTEMPT,
            provider=delivery.provider,
            result=Result.UNKNOWN,
            code="lease_expired",
        )
        return retry_policy.unknown(change, now)
    if delivery.lost_leases + 1 >= DEAD_AFTER:
        detail = "Its worker stopped each time it was claimed, the last two with nothing else."
        return Change(delivery, Status.DEAD, Reason.INTERNAL_ERROR, detail)
    return Change(delivery, Status.QUEUED, detail="The worker stopped before sending it.")
