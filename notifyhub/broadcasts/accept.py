"""Store a broadcast once, with its first chunks, in one transaction."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Max
from django.utils import timezone

from notifyhub.broadcasts import expansion
from notifyhub.campaigns.models import ListMember, RecipientList
from notifyhub.catalog.current import catalog_with
from notifyhub.catalog.snapshot import Catalog, MessageType
from notifyhub.database import instances
from notifyhub.delivery.history import searchable, sensitive
from notifyhub.delivery.intake import repeats
from notifyhub.delivery.intake.accept import KEY_REUSED, OVERLOADED
from notifyhub.delivery.intake.submissions import (
    INBOX_CHANNELS,
    UNKNOWN_ACTOR,
    UNKNOWN_TENANT,
    Refused,
    Submission,
    plan,
    refusal,
)
from notifyhub.delivery.models import Broadcast, Run
from notifyhub.delivery.queue.wakeups import wake_broadcasts
from notifyhub.producers.models import Producer
from preferences import tenants
from preferences.addresses import text_hash
from preferences.models import Recipient

MOST_USER_IDS = 10_000
UNKNOWN_LIST = Refused("unknown_list", {"list": "No such list. Add a member to it first."})
REUSED = Refused(
    KEY_REUSED.code,
    {"idempotency_key": "This key was used with another type, audience, data, actor or tenant."},
)
SENSITIVE = "This field is sensitive, and a broadcast's data is kept and shown as it is."


@dataclass(frozen=True, slots=True)
class BroadcastSubmission:
    """Well formed, with either a list or some users, but not yet checked against what is stored."""

    message: Submission  # names no user
    list_name: str = ""
    user_ids: Sequence[str] = ()


class Accepted(NamedTuple):
    broadcast: Broadcast
    replayed: bool = False


def accept(
    producer: Producer, submission: BroadcastSubmission, *, urgent_only: bool = False
) -> Accepted | Refused:
    """Whatever is accepted has been committed. A repeat is answered whatever is wrong with it."""
    try:
        return _earlier(producer, submission) or _store(producer, submission, urgent_only)
    except IntegrityError:  # another call has just taken the key, or the run's first id
        return _earlier(producer, submission) or _store(producer, submission, urgent_only)


def _earlier(producer: Producer, submission: BroadcastSubmission) -> Accepted | Refused | None:
    key_hash = text_hash(submission.message.idempotency_key)
    if not (found := Broadcast.objects.filter(producer=producer, key_hash=key_hash)[:1]):
        return None
    secrets = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    is_repeat = any(_fingerprint(submission, each) == found[0].fingerprint for each in secrets)
    return Accepted(found[0], replayed=True) if is_repeat else REUSED


def _fingerprint(submission: BroadcastSubmission, secret: str) -> UUID:
    audience = json.dumps([submission.list_name, sorted({*submission.user_ids})])
    return repeats.fingerprint(replace(submission.message, user_id=audience), secret)


def _store(
    producer: Producer, submission: BroadcastSubmission, urgent_only: bool
) -> Accepted | Refused:
    message, now = submission.message, timezone.now()
    catalog = catalog_with({message.type})
    if problem := _refusal(message, catalog, now, urgent_only):
        return problem
    named = {*submission.user_ids, *filter(None, [message.actor])}
    users = dict(Recipient.objects.filter(external_id__in=named).values_list("external_id", "id"))
    if message.actor and message.actor not in users:
        return UNKNOWN_ACTOR
    if unknown := [place for place, id in enumerate(submission.user_ids) if id not in users]:
        errors = {f"user_ids.{place}": "No such user. Create it first." for place in unknown}
        return Refused("unknown_user", errors)

    message_type = catalog.types[message.type]
    run = _run(message, message_type, producer, now)
    run.actor_id = users.get(message.actor) if message.actor else None
    if submission.list_name:
        lists = RecipientList.objects.filter(name=submission.list_name)
        if not (list_id := lists.values_list("id", flat=True).first()):
            return UNKNOWN_LIST
        run.list_id = list_id
        run.last_member_id = ListMember.objects.aggregate(last=Max("id", default=0))["last"]
    broadcast = Broadcast(
        producer=producer,
        idempotency_key=message.idempotency_key,
        key_hash=text_hash(message.idempotency_key),
        fingerprint=_fingerprint(submission, settings.SECRET_KEY),
        list_name=submission.list_name,
    )
    run.broadcast = broadcast
    people = expansion.read(broadcast) if run.list_id else sorted(users.values())
    broadcast.has_work = broadcast.cursor is not None
    with transaction.atomic():
        run.save(force_insert=True)
        expansion.write(broadcast, people)
        broadcast.save(force_insert=True)
        if terms := searchable.terms_of(run.first_id, run.data, message_type.searchable):
            instances.insert(terms)
        if broadcast.has_work:
            wake_broadcasts()
    return Accepted(broadcast)


def _refusal(
    message: Submission, catalog: Catalog, now: datetime, urgent_only: bool
) -> Refused | None:
    if problem := refusal(message, catalog, now):
        return problem
    message_type, data = catalog.types[message.type], message.data
    if hidden := [
        path for path in message_type.sensitive if sensitive.masked(data, [path]) != data
    ]:
        return Refused("invalid", {f"data.{path}": SENSITIVE for path in hidden})
    if urgent_only and message_type.priority == "bulk":
        return OVERLOADED
    return UNKNOWN_TENANT if tenants.unknown([message.tenant]) else None


def _run(message: Submission, message_type: MessageType, producer: Producer, now: datetime) -> Run:
    """Unsaved, with the terms that a notification with the same fields would get."""
    notification, deliveries = plan(message, message_type, None, (), now, producer.pk)
    due_at = deliveries[0].due_at
    needs_all_rows = message_type.digest or message_type.fallback
    replaces_early = notification.collapse_key and due_at > now
    return Run(
        occurrence=due_at,
        started_at=now,
        type=message.type,
        data=message.data,
        producer=producer,
        tenant_id=message.tenant,
        channels=list(message_type.all_channels),
        apps=list(message_type.apps),
        deadline=deliveries[0].expires_at,
        goes_stale=notification.stale_at is not None,
        collapse_key=notification.collapse_key,
        collapse_scope=notification.collapse_scope,
        priority=message_type.priority,
        occurred_at=notification.occurred_at,
        lead_channel=_lead(message_type) if needs_all_rows or replaces_early else "",
        steps={
            channel: [step, None if after is None else after.total_seconds()]
            for channel, step, after in message_type.steps
            if step is not None
        },
    )


def _lead(message_type: MessageType) -> str:
    """The inbox if possible, since no vendor can slow its queue."""
    return min(message_type.channels, key=lambda channel: channel not in INBOX_CHANNELS)
