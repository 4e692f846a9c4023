"""Store each submission once, with its deliveries, in one transaction."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from notifyhub.catalog.current import catalog_with
from notifyhub.catalog.snapshot import Catalog
from notifyhub.database import instances
from notifyhub.delivery.history import searchable
from notifyhub.delivery.history.status_events import Move, publish_final_statuses
from notifyhub.delivery.intake.submissions import Refused, Submission, plan, refusal, unknown_user
from notifyhub.delivery.models import Attachment, Delivery, Event, EventKind, Notification
from notifyhub.delivery.queue import fallback_chains
from notifyhub.delivery.queue.wakeups import wake_for
from notifyhub.delivery.rules import collapse
from notifyhub.delivery.statuses import Reason, Status
from notifyhub.producers.models import Producer
from preferences.addresses import text_hash
from preferences.consent import Origin
from preferences.models import Device, Recipient
from preferences.recipients import save_recipients

KEY_REUSED = Refused(
    "idempotency_key_reused",
    {"idempotency_key": "This key was used with another type, user_id, to or data."},
)
OVERLOADED = Refused("overloaded", {"type": "Too much is waiting. Send bulk types again later."})


@dataclass(frozen=True, slots=True)
class Accepted:
    notification: Notification
    deliveries: Sequence[Delivery] = ()  # created by this call, so empty on a replay
    replayed: bool = False


def accept(
    producer: Producer, submissions: Sequence[Submission], *, urgent_only: bool = False
) -> list[Accepted | Refused]:
    """One result for each submission, in order. Whatever is accepted has been committed."""
    catalog = catalog_with({submission.type for submission in submissions})
    while True:
        try:
            results = _store(producer, submissions, catalog, timezone.now(), urgent_only)
        except IntegrityError as error:
            # A concurrent request has committed one of these keys, which the next pass will find.
            if "notification_once" not in str(error):
                raise
        else:
            made = [d for r in results if isinstance(r, Accepted) for d in r.deliveries]
            wake_for(made)
            later = {d.notification for d in made if d.reason == Reason.SEND_AT}
            collapse.displace(later, catalog, timezone.now())
            return results


@transaction.atomic
def _store(
    producer: Producer,
    submissions: Sequence[Submission],
    catalog: Catalog,
    now: datetime,
    urgent_only: bool,
) -> list[Accepted | Refused]:
    keys = [text_hash(submission.idempotency_key) for submission in submissions]
    stored = instances.matching(Notification, "key_hash", keys)
    known = {each.key_hash: each for each in stored if each.producer_id == producer.pk}
    user_ids = {submission.user_id for submission in submissions} - {None}
    found = instances.matching(Recipient, "external_id", user_ids)
    recipients = {str(recipient.external_id): recipient for recipient in found}

    # A repeat is answered before anything is checked or changed: the catalog and the user may have
    # changed since, and the repeat's inline `user` would undo that change.
    refused: dict[int, Refused] = {}
    new: dict[UUID, Submission] = {}
    users = {None, *recipients}
    for position, (key, submission) in enumerate(zip(keys, submissions, strict=True)):
        if key in known or key in new:
            continue
        if problem := refusal(submission, catalog, now):
            refused[position] = problem
        elif urgent_only and catalog.types[submission.type].priority == "bulk":
            refused[position] = OVERLOADED
        elif submission.user is None and submission.user_id not in users:
            refused[position] = unknown_user()
        else:
            new[key] = submission
            users.add(submission.user_id)

    inline = [(s.user_id, s.user) for s in new.values() if s.user_id and s.user is not None]
    if inline:
        recipients |= save_recipients(inline, Origin(f"producer:{producer.name}", "api"))
    created = _insert(producer, new, recipients, catalog, now)

    results: list[Accepted | Refused] = []
    for position, (key, submission) in enumerate(zip(keys, submissions, strict=True)):
        if position in refused:
            results.append(refused[position])
        elif key not in known:
            results.append(created[key])
            known[key] = created[key].notification
        elif _repeats(submission, known[key]):
            results.append(Accepted(known[key], replayed=True))
        else:
            results.append(KEY_REUSED)
    return results


def _insert(
    producer: Producer,
    submissions: dict[UUID, Submission],
    recipients: dict[str, Recipient],
    catalog: Catalog,
    now: datetime,
) -> dict[UUID, Accepted]:
    devices = defaultdict(list)
    owners = [recipient.pk for recipient in recipients.values()] if submissions else []
    for device in sorted(instances.matching(Device, "recipient_id", owners), key=lambda d: d.pk):
        if device.active:
            devices[device.recipient_id].append(device)
    created = {}
    for key, submission in submissions.items():
        recipient = recipients.get(submission.user_id or "")
        owned = devices[recipient.pk] if recipient else []
        message_type = catalog.types[submission.type]
        notification, deliveries = plan(
            submission, message_type, recipient, owned, now, producer.pk
        )
        notification.producer = producer
        notification.idempotency_key, notification.key_hash = submission.idempotency_key, key
        notification.fingerprint = _fingerprint(submission, settings.SECRET_KEY)
        created[key] = Accepted(notification, deliveries)

    # In key order, so that two batches that share keys wait for each other and cannot deadlock.
    notifications = [created[key].notification for key in sorted(created)]
    deliveries = [delivery for new in created.values() for delivery in new.deliveries]
    events = [_explanation(delivery, now) for delivery in deliveries if delivery.reason]
    terms = [
        term
        for notification in notifications
        if (paths := catalog.types[notification.type].searchable)
        for term in searchable.terms_of(notification, paths)
    ]
    instances.insert(notifications, deliveries, events, terms)
    publish_final_statuses([Move(d.id, d.status, d.reason) for d in deliveries], now)
    if files := [(key, file) for key, one in submissions.items() for file in one.attachments]:
        Attachment.objects.bulk_create(
            Attachment(
                notification=created[key].notification,
                filename=file.filename,
                content_type=file.content_type,
                content=file.content,
            )
            for key, file in files
        )
    return created


def _explanation(delivery: Delivery, now: datetime) -> Event:
    return instances.new(
        Event,
        delivery_id=delivery.id,
        at=now,
        kind=EventKind.DECISION,
        status=delivery.status,
        reason=delivery.reason,
        detail=fallback_chains.terms(delivery),
        due_at=delivery.due_at if delivery.status == Status.SCHEDULED else None,
    )


def _repeats(submission: Submission, notification: Notification) -> bool:
    secrets = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    return any(_fingerprint(submission, secret) == notification.fingerprint for secret in secrets)


def _fingerprint(submission: Submission, secret: str) -> UUID:
    """Keyed, because a plain hash of a six-digit code would give the code away."""
    to = {field: address.lower() for field, address in (submission.to or {}).items()}
    text = json.dumps([submission.type, submission.user_id, to, submission.data], sort_keys=True)
    return UUID(bytes=salted_hmac("fingerprint", text, secret, algorithm="sha256").digest()[:16])
