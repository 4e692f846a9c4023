"""A worker's right to send a chunk: claimed, started, and given up as its outcomes are written."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from django.db import transaction
from pydantic_core import to_json

from notifyhub.catalog.current import catalog_with
from notifyhub.database import instances
from notifyhub.delivery import sql
from notifyhub.delivery.chunks import extraction, ids, planning, settling, stalls, tallies
from notifyhub.delivery.chunks.planning import Plan
from notifyhub.delivery.intake.submissions import INBOX_CHANNELS
from notifyhub.delivery.models import CapUse, Chunk, ChunkState, Delivery, Run
from notifyhub.delivery.queue.change import Change
from notifyhub.delivery.queue.leases import LEASE
from notifyhub.delivery.send.prepare import Attempt
from notifyhub.delivery.statuses import PausedBy, Status


def claim(
    queue: str, limit: int, now: datetime, rooms: Mapping[str, int], *, paced: bool = True
) -> Chunk | None:
    """Lease up to `limit` people of one chunk: a campaign's if `paced`, or else a broadcast's."""
    chosen = sql.statement("next_of_campaigns" if paced else "next_of_broadcasts")
    query = sql.statement("claim_chunk").format(chosen=chosen, columns=instances.columns(Chunk))
    parameters = {"queue": queue, "limit": limit, "rooms": json.dumps(rooms), "now": now}
    claimed = instances.returned(Chunk, query, probe=stalls.PROBE, until=now + LEASE, **parameters)
    for chunk in claimed:
        [chunk.run] = instances.matching(Run, "id", [chunk.run_id])
    return claimed[0] if claimed else None


def deliveries_of(chunk: Chunk, now: datetime) -> list[Delivery]:
    """A claimed chunk's deliveries. If they need rows, those are queued and none is returned."""
    if not _needs_rows(chunk):
        return planning.unstarted(chunk, chunk.recipients, now)
    extraction.extract_all([chunk.pk], now)
    return []


@transaction.atomic
def start(
    plan: Plan,
    attempts: Sequence[Attempt],
    changes: Sequence[Change],
    in_service: Collection[str],
    now: datetime,
) -> set[str]:
    """Commit that these attempts have started, and what becomes of the chunk's other deliveries.

    Returns the ids that may be sent, which is none if the lease is gone.
    """
    chunk = plan.chunk
    going = {attempt.job.notification.recipient_id or 0 for attempt in attempts}
    started = [_note_start(attempt, now) for attempt in attempts]
    if not sql.run_prepared(
        "start_chunk",
        id=chunk.pk,
        recipients=sql.array(sorted(going)),
        size=len(started),
        started=to_json(started).decode(),
        now=now,
    ):
        return set()
    returned = _whole_people(chunk, changes, going, in_service)
    others = [c for c in changes if c.delivery.notification.recipient_id not in returned]
    counts = Counter({Status.QUEUED.value: len(attempts) + len(others) - chunk.size})
    counts.update(change.status for change in returned.values())
    tallies.add(chunk.run_id, chunk.channel, counts)
    _put_back(chunk, returned, now)
    if changes:
        CapUse.objects.filter(delivery__in=[change.delivery.id for change in changes]).delete()
    settling.settle(others, now)
    return {attempt.row["id"] for attempt in attempts}


def finish(changes: Sequence[Change], now: datetime) -> list[Change]:
    """Write the changes that their chunks still await, in the caller's transaction.

    Returns those whose deliveries have rows, or may have been given them since they started.
    """
    by_chunk = defaultdict(list)
    for change in changes:
        if plan := change.delivery.plan:
            by_chunk[plan.chunk.pk].append(change)
    if not by_chunk:
        return list(changes)
    awaited: list[Change] = []
    for id, has_started, recorded in sql.run_prepared("lock_chunks", ids=sql.array(by_chunk)):
        if not has_started:  # the worker could not commit its start
            extraction.revoke_lease(id)
            continue
        started = {ids.serial_of(c.delivery.id): c for c in by_chunk[id] if c.delivery.started_at}
        for serial in recorded:
            started.pop(serial, None)
        extraction.mark_recorded(id, list(started))
        awaited += started.values()
    settling.settle(awaited, now)
    if len(awaited) == len(changes):
        return []
    # With no attempt the start was not confirmed, so a row with this lease may be another worker's.
    written = {change.id for change in awaited}
    others = (change for change in changes if change.id not in written)
    return [change for change in others if change.delivery.attempts or not change.delivery.plan]


def _needs_rows(chunk: Chunk) -> bool:
    """Collapse keys, cooldowns, digests, chains and inboxes keep their state in rows."""
    run = chunk.run
    message_type = catalog_with({run.type}).types.get(run.type)
    is_stateful = message_type and (message_type.cooldown or message_type.digest)
    return bool(
        is_stateful or run.collapse_key or run.lead_channel or chunk.channel in INBOX_CHANNELS
    )


def _note_start(attempt: Attempt, now: datetime) -> tuple[object, ...]:
    """Set on the delivery what a row's start would store. Returns it in the order of `Started`."""
    delivery, device, row = attempt.job.delivery, attempt.job.device, attempt.row
    delivery.started_at, delivery.address = now, row["address"]
    delivery.provider, delivery.locale = row["provider"], row["locale"]
    delivery.__dict__["template_version_id"] = version_id = row["template_version_id"]
    delivery.body_hash = row.get("body_hash")
    address = device.id if device else delivery.address
    serial = ids.serial_of(delivery.id)
    return serial, address, delivery.provider, version_id, delivery.locale, delivery.body_hash


def _whole_people(
    chunk: Chunk, changes: Sequence[Change], going: Collection[int], in_service: Collection[str]
) -> dict[int, Change]:
    """The people who can wait in a chunk again, since none of their deliveries has moved on.

    Small broadcasts wait out an outage as rows, since one batch then serves many of them.
    """
    is_large = chunk.is_paced or chunk.tier
    waiting, moved_on = {}, set(going)
    for change in changes:
        person = change.delivery.notification.recipient_id or 0
        if (
            change.status == Status.QUEUED
            or change.paused_by == PausedBy.CAMPAIGN
            or (is_large and stalls.is_blocked(change, in_service))
        ):
            waiting[person] = change
        else:
            moved_on.add(person)
    return {person: change for person, change in waiting.items() if person not in moved_on}


def _put_back(chunk: Chunk, returned: Mapping[int, Change], now: datetime) -> None:
    groups = defaultdict(list)
    for person, change in sorted(returned.items()):
        groups[change.status, change.reason, change.blocker].append(person)
    for (status, reason, blocker), people in groups.items():
        state, due_at = ChunkState.RELEASED, chunk.due_at
        if status != Status.QUEUED and chunk.is_paced:
            state = ChunkState.WAITING
        elif status != Status.QUEUED:
            due_at = returned[people[0]].due_at or now
            _put_off(chunk, blocker, due_at, now)
        Chunk.objects.create(
            run_id=chunk.run_id,
            queue=chunk.queue,
            producer_id=chunk.producer_id,
            tier=chunk.tier,
            region=chunk.region,
            recipients=people,
            size=len(people),
            due_at=due_at,
            state=state,
            status=status,
            reason=reason,
            blocked_by=blocker,
            weight=chunk.weight,
        )


def _put_off(chunk: Chunk, blocker: str, until: datetime, now: datetime) -> None:
    """A broadcast's other chunks that wait for the same provider or pause need not be tried."""
    sql.run("put_off_chunks", run=chunk.run_id, queue=chunk.queue, by=blocker, until=until, now=now)
