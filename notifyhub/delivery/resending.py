"""Sending a notification again, as a new one, for someone who says that it never came."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from notifyhub.catalog.current import current_catalog
from notifyhub.delivery.accepting import Accepted, accept
from notifyhub.delivery.models import Notification
from notifyhub.delivery.runs import attach_runs
from notifyhub.delivery.sensitive import secrets_erased
from notifyhub.delivery.submissions import Refused, Submission
from notifyhub.delivery.trials import PRODUCER
from notifyhub.producers.models import Producer
from notifyhub.providers.messages import Attachment
from preferences.models import Channel

KEY_PREFIX = "resend:"


def obstacle(original: Notification) -> str:
    """Why it cannot be sent again; empty if it can."""
    message_type = current_catalog().types.get(original.type)
    if original.recipient and original.recipient.erased_id:
        return "Its user was erased."
    if message_type is None:
        return "Its type is no longer in the catalog."
    if original.secrets or (secrets_erased(original) and message_type.sensitive):
        return "It held a secret, such as a code. The person must ask for a new one."
    if secrets_erased(original):
        return "Its data is no longer kept."
    if original.digest_id:
        return "It was part of a digest."
    return ""


def resend(original: Notification, channels: Sequence[str], once: UUID) -> Accepted | Refused:
    """The same data, in today's template, to today's addresses. Repeating `once` sends no more."""
    if problem := obstacle(original):
        return Refused("cannot_resend", {"notification": problem})
    attach_runs([original])
    files = original.attachments.all() if Channel.EMAIL in channels else []
    submission = Submission(
        type=original.type,
        idempotency_key=f"{KEY_PREFIX}{original.id}:{once.hex}",
        user_id=original.recipient.external_id if original.recipient else None,
        to=original.to,
        data=original.data,
        channels=channels,
        locale=original.locale,
        attachments=[Attachment(f.filename, f.content_type, bytes(f.content)) for f in files],
        # As a test goes: no cooldown takes it for a repeat, and it replaces no newer message.
        tested_version_id=current_catalog(fresh=True).types[original.type].template.version_id,
    )
    return accept(Producer.objects.get_or_create(name=PRODUCER)[0], [submission])[0]


def original_of(notification: Notification) -> UUID | None:
    key = notification.idempotency_key
    if key.startswith(KEY_PREFIX) and notification.producer.name == PRODUCER:
        with suppress(ValueError):
            return UUID(key.split(":")[1])
    return None
