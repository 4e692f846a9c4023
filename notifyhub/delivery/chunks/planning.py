"""The notifications and deliveries that a chunk stands for, made in memory."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.db.models import Model
from django.db.models.base import ModelState
from pydantic_core import from_json

from notifyhub.database import instances
from notifyhub.delivery.chunks import addresses, ids
from notifyhub.delivery.intake.submissions import DEVICE_CHANNELS, current_address
from notifyhub.delivery.models import Chunk, ChunkState, Delivery, Lane, Notification, Run
from notifyhub.delivery.queue import fallback_chains
from notifyhub.delivery.send.run_content import localised
from notifyhub.delivery.statuses import Reason, Status
from preferences.models import Device, Recipient

M = TypeVar("M", bound=Model)


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    """The chunk that some deliveries were made from, and the devices that were read for them."""

    chunk: Chunk
    devices: Sequence[Device]


class Started(NamedTuple):
    """What a chunk keeps of a delivery whose request has started."""

    serial: int
    address: str | int  # a device's id is far shorter than its token
    provider: str
    template_version_id: int | None
    locale: str
    body_hash: str | None


def notifications(run: Run, recipient_ids: Collection[int], due_at: datetime) -> list[Notification]:
    """With their recipients, as they are now, and the run's data in each one's language."""
    people = {person.pk: person for person in instances.matching(Recipient, "id", recipient_ids)}
    data = {
        locale: localised(run.data, run.data_by_locale, locale)
        for locale in {"", *(person.locale for person in people.values())}
    }
    common = instances.new(
        Notification,
        producer_id=run.producer_id,
        run_id=run.pk,
        actor_id=run.actor_id,
        tenant_id=run.tenant_id,
        type=run.type,
        collapse_key=run.collapse_key,
        collapse_scope=run.collapse_scope,
        occurred_at=run.occurred_at or due_at,
        secrets={} if run.emptied else None,
        created_at=run.started_at,
        stale_at=run.expiry(due_at) if run.goes_stale else None,
    )
    made = []
    for recipient_id in recipient_ids:
        id, person = ids.notification_id(run.first_id, recipient_id), people.get(recipient_id)
        own = {
            "id": id,
            "key_hash": id,
            "recipient_id": recipient_id,
            "data": data[person.locale if person else ""],
        }
        made.append(_like(common, own, {"recipient": person, "run": run}))
    return made


def unstarted(chunk: Chunk, recipient_ids: Collection[int], now: datetime) -> list[Delivery]:
    """One delivery for each address that these people have now, or one with no address."""
    run = chunk.run
    theirs = notifications(run, recipient_ids, chunk.due_at)
    if not run.lead_channel:
        return _addressed(chunk, _delivery(chunk, now), theirs)
    made = [
        delivery
        for channel in run.channels
        for delivery in _addressed(chunk, _with_others(chunk, channel, now), theirs)
    ]
    chains = defaultdict(list)
    for delivery in made:
        if delivery.address:
            chains[delivery.notification_id].append(delivery)
    for chain in chains.values():
        fallback_chains.schedule(chain, chain[0].due_at)
    return made


def _addressed(chunk: Chunk, common: Delivery, theirs: Sequence[Notification]) -> list[Delivery]:
    run, channel = chunk.run, common.channel
    people = [notification.recipient_id or 0 for notification in theirs]
    devices = addresses.devices(run, channel, people) if channel in DEVICE_CHANNELS else []
    tokens = defaultdict(list)
    for device in devices:
        tokens[device.recipient_id].append(device.token)
    common.plan, position = Plan(chunk, devices), run.channels.index(channel)
    made = []
    for notification in theirs:
        if channel in DEVICE_CHANNELS:
            found = tokens.get(notification.recipient_id or 0, [""])
        else:
            found = [current_address(notification, notification.recipient, channel)]
        for number, address in enumerate(found):
            id = ids.delivery_id(notification.id, position, number)
            own = {"id": id, "notification_id": notification.id, "address": address}
            made.append(_like(common, own, {"notification": notification}))
    return made


def in_flight(chunk: Chunk, recipient_ids: Collection[int]) -> list[Delivery]:
    """These people's deliveries that a chunk has started, and that have no outcome yet."""
    assert chunk.started_at
    run, recorded = chunk.run, set(chunk.recorded)
    theirs = {each.id: each for each in notifications(run, recipient_ids, chunk.due_at)}
    entries = {
        id: entry
        for entry in map(Started._make, from_json(chunk.started))
        if entry.serial not in recorded
        and ids.notification_of(id := UUID(int=run.first_id.int | entry.serial)) in theirs
    }
    device_ids = [entry.address for entry in entries.values() if isinstance(entry.address, int)]
    tokens = {device.pk: device.token for device in instances.matching(Device, "id", device_ids)}
    common = _delivery(chunk, chunk.started_at)
    common.status, common.attempts, common.started_at = Status.SENDING, 1, chunk.started_at
    made = []
    for id, (_, address, provider, version_id, locale, body_hash) in entries.items():
        notification = theirs[ids.notification_of(id)]
        own = {
            "id": id,
            "notification_id": notification.id,
            "address": tokens.get(address, "") if isinstance(address, int) else address,
            "provider": provider,
            "template_version_id": version_id,
            "locale": locale,
            "body_hash": body_hash and UUID(body_hash),
        }
        made.append(_like(common, own, {"notification": notification}))
    return made


def _delivery(chunk: Chunk, now: datetime) -> Delivery:
    leased = chunk.state == ChunkState.LEASED
    paced = chunk.is_paced and chunk.state == ChunkState.WAITING
    return instances.new(
        Delivery,
        run_id=chunk.run_id,
        producer_id=chunk.producer_id,
        channel=chunk.channel,
        queue=chunk.queue,
        region=chunk.region,
        lane=Lane.PACED if paced else Lane.ORDINARY,
        status=Status.SENDING if leased else chunk.status,
        reason="" if leased else chunk.reason,
        blocked_by="" if leased else chunk.blocked_by,
        lease=int(leased),
        check_at=chunk.leased_until,
        due_at=chunk.due_at,
        expires_at=chunk.run.expiry(chunk.due_at),
        updated_at=now,
    )


def _with_others(chunk: Chunk, channel: str, now: datetime) -> Delivery:
    """As `_delivery`, for one channel of a run whose channels get their rows together."""
    run = chunk.run
    step, seconds = run.steps.get(channel, (None, None))
    is_later = run.occurrence > now
    return instances.new(
        Delivery,
        run_id=run.pk,
        producer_id=chunk.producer_id,
        channel=channel,
        queue=f"{channel}.{run.priority}",
        status=Status.SCHEDULED if is_later else Status.QUEUED,
        reason=Reason.SEND_AT if is_later else "",
        due_at=max(run.occurrence, chunk.due_at if chunk.state == ChunkState.WAITING else now),
        expires_at=run.deadline,
        updated_at=now,
        step=step,
        step_after=None if seconds is None else timedelta(seconds=seconds),
    )


def _like(common: M, own: dict[str, Any], related: dict[str, Any]) -> M:
    """A copy with some values of its own, at a third of the cost of a new instance."""
    instance, state = object.__new__(type(common)), ModelState()
    state.fields_cache = related
    instance.__dict__ = {**common.__dict__, **own, "_state": state}
    return instance
