"""The runs that an event asks for, or why it can have none."""

import json
from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from notifyhub.core import encryption
from notifyhub.core.durations import format_duration
from notifyhub.database import instances
from notifyhub.delivery.intake.submissions import Refused, Submission, refusal
from notifyhub.sequences.definitions import Definition, Definitions
from notifyhub.sequences.models import ProductEvent, SequenceRun
from templates.scope import RenderError

INVALID = "invalid"
NOT_ALLOWED = "type_not_allowed"
TOO_LATE = "too_late"
SECRETS = "sequence run"  # the context of their encryption
FROM_START = ("version_id", "event_id", "producer_id", "data", "secrets")


class Start(NamedTuple):
    run: SequenceRun  # unsaved
    refused: Refused | None = None


def starts_of(
    event: ProductEvent, data: dict[str, Any], types: Collection[str], definitions: Definitions
) -> list[Start]:
    """`data` is unmasked, and `types` are all that its sender may send, or empty for any."""
    starts = []
    for definition in definitions.starting.get(event.name, ()):
        run = instances.new(
            SequenceRun,
            sequence=definition.name,
            version_id=definition.id,
            recipient_id=event.recipient_id,
            tenant_id=event.tenant_id,
            event_id=event.id,
            producer_id=event.producer_id,
            started_at=event.occurred_at,
            data=event.data,
            secrets="" if event.data == data else encryption.encrypt(json.dumps(data), SECRETS),
        )
        refused = _lateness(definition, event) or _refusal(
            definition, data, types, definitions, event.received_at
        )
        try:
            run.key = definition.key_of(data)
        except RenderError as error:
            message = f"The key of the sequence {definition.name} {error}."
            refused = refused or Refused(INVALID, {"data": message})
        starts.append(Start(run, refused))
    return starts


def full_data(run: SequenceRun) -> dict[str, Any] | None:
    """None if its secrets were encrypted under a key that is gone."""
    if not run.secrets:
        return run.data or {}
    text = encryption.decrypt(run.secrets, SECRETS)
    return json.loads(text) if text else None


def described(refused: Refused) -> str:
    return " ".join(f"{field}: {message}" for field, message in refused.errors.items())


def keep_as_next(live: SequenceRun, start: SequenceRun) -> bool:
    """Note a start that came while a run was live, unless a later one is known."""
    known = next_of(live) or live
    if is_later := start.started_at > known.started_at:
        kept = {name: getattr(start, name) for name in FROM_START}
        live.next_start = kept | {
            "event_id": str(start.event_id),
            "at": start.started_at.isoformat(),
        }
    return is_later


def next_of(live: SequenceRun) -> SequenceRun | None:
    if not (kept := live.next_start):
        return None
    same = {name: getattr(live, name) for name in ("sequence", "recipient_id", "tenant_id", "key")}
    own = {name: kept[name] for name in FROM_START} | {"event_id": UUID(kept["event_id"])}
    return instances.new(SequenceRun, **same, **own, started_at=datetime.fromisoformat(kept["at"]))


def _lateness(definition: Definition, event: ProductEvent) -> Refused | None:
    limit = definition.spec.start_within
    if not limit or event.received_at - event.occurred_at <= limit:
        return None
    message = f"It is more than {format_duration(limit)} ago, which is the sequence's start_within."
    return Refused(TOO_LATE, {"occurred_at": message})


def _refusal(
    definition: Definition,
    data: dict[str, Any],
    types: Collection[str],
    definitions: Definitions,
    now: datetime,
) -> Refused | None:
    if types and (others := [key for key in definition.types if key not in types]):
        message = (
            f"It starts the sequence {definition.name}, which sends {others[0]}. "
            f"This key is only for {', '.join(types)}."
        )
        return Refused(NOT_ALLOWED, {"name": message})
    for key in definition.types:
        if key in definitions.catalog.broken:
            continue  # its step waits until the catalog is mended
        if refused := refusal(Submission(type=key, data=data), definitions.catalog, now):
            whose = f"(for {key}, in the sequence {definition.name})"
            return Refused(
                refused.code, {at: f"{why} {whose}" for at, why in refused.errors.items()}
            )
    return None
