"""Recognising a submission whose idempotency key has been used before."""

import json
from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from django.conf import settings
from django.utils.crypto import salted_hmac

from notifyhub.database import instances
from notifyhub.database.statements import array
from notifyhub.delivery.intake.submissions import Submission
from notifyhub.delivery.models import Notification

WITH_KEYS = f"""
    SELECT {instances.columns(Notification)} FROM delivery_notification
    WHERE key_hash = ANY(%(hashes)s) AND id NOT IN (SELECT unnest(%(inserted)s::uuid[]))
"""


class Key(NamedTuple):
    producer_id: int
    key_hash: UUID


def earlier_notifications(
    keys: Collection[Key], inserted: Collection[UUID]
) -> dict[Key, Notification]:
    """The notifications that have these keys, other than those with the ids `inserted`.

    Call it after the insert, which waits for any transaction that is writing one of the keys.
    """
    hashes = array(key.key_hash for key in keys)
    found = instances.returned(Notification, WITH_KEYS, hashes=hashes, inserted=array(inserted))
    return {key: each for each in found if (key := Key(each.producer_id, each.key_hash)) in keys}


def repeats(submission: Submission, notification: Notification) -> bool:
    """Whether it asks for what the notification with its key did."""
    secrets = (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
    return any(fingerprint(submission, secret) == notification.fingerprint for secret in secrets)


def fingerprint(submission: Submission, secret: str) -> UUID:
    """Keyed, because a plain hash of a six-digit code would give the code away."""
    to = {field: address.lower() for field, address in (submission.to or {}).items()}
    text = json.dumps([submission.type, submission.user_id, to, submission.data], sort_keys=True)
    return UUID(bytes=salted_hmac("fingerprint", text, secret, algorithm="sha256").digest()[:16])
