"""What a producer can do with its webhooks."""

import base64
import secrets
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from notifyhub.callbacks import maintenance
from notifyhub.callbacks.models import OutboxEntry, State, Subscription
from notifyhub.callbacks.outbox import TRY_FOR, wait_for_writers
from notifyhub.core.encryption import encrypt
from notifyhub.producers.models import Producer

MOST_WEBHOOKS = 20
OVERLAP = timedelta(days=1)  # for which a replaced secret still signs
TEST_EVENT = "webhook.test"
FRESH_START = {"failures": 0, "last_error": "", "backoff_until": None}


class TooManyWebhooks(Exception):
    pass


def webhooks_of(producer: Producer) -> QuerySet[Subscription]:
    return Subscription.objects.filter(producer=producer, topic="")


def subscribe(producer: Producer, url: str, events: Collection[str], **more: Any) -> Subscription:
    """Create a webhook. It gets every event that is committed after this returns."""
    with transaction.atomic():
        Producer.objects.select_for_update(no_key=True).get(pk=producer.pk)
        if webhooks_of(producer).count() >= MOST_WEBHOOKS:
            raise TooManyWebhooks
        webhook = Subscription.objects.create(
            producer=producer, url=url, events=list(events), encrypted_secret=_new_secret(), **more
        )
    wait_for_writers()
    return webhook


def change(webhook: Subscription, **fields: Any) -> None:
    if "url" in fields or fields.get("paused") is False:
        fields |= FRESH_START
    _update(webhook, **fields)
    if "events" in fields:
        wait_for_writers()


def rotate_secret(webhook: Subscription) -> None:
    until = timezone.now() + OVERLAP
    _update(
        webhook,
        encrypted_secret=_new_secret(),
        encrypted_old_secret=F("encrypted_secret"),
        old_secret_until=until,
    )


def send_test(webhook: Subscription) -> OutboxEntry:
    """Queue a test event, which gets one attempt."""
    now = timezone.now()
    return webhook.entries.create(
        type=TEST_EVENT, at=now, data={}, subject=webhook.id, due_at=now, give_up_at=now
    )


def replay(webhook: Subscription, **conditions: Any) -> int:
    """The matching events are due at once, under the same ids, with a new day of attempts."""
    now = timezone.now()
    _update(webhook, backoff_until=None)
    return maintenance.update(
        webhook.entries.filter(**conditions),
        status=State.PENDING,
        attempts=0,
        due_at=now,
        give_up_at=now + TRY_FOR,
    )


def _update(webhook: Subscription, **fields: Any) -> None:
    Subscription.objects.filter(id=webhook.id).update(**fields)
    webhook.refresh_from_db()


def _new_secret() -> str:
    return encrypt(f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}")
