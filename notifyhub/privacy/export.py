"""All that is held about one person, with sensitive fields masked."""

from typing import Any

from django.db.models import Prefetch, Q
from django.utils import timezone

from notifyhub.campaigns.lists import lists_of
from notifyhub.campaigns.locations import locations_of
from notifyhub.delivery.models import Attachment, Delivery, Notification
from notifyhub.delivery.runs import attach_runs
from notifyhub.delivery.submissions import ADDRESS_FIELDS
from notifyhub.delivery.tracing import content_of, with_events
from notifyhub.inbox.models import Message
from notifyhub.privacy.addresses import addresses_of
from notifyhub.privacy.batches import batches
from preferences.addresses import address_hash
from preferences.models import ConsentChange, Recipient, Suppression
from preferences.recipients import PROFILE

DEVICE = ("token", "platform", "app", "app_version", "active", "last_seen_at")
CONSENT_CHANGE = ("at", "actor", "source", "setting", "before", "after")
SUPPRESSION = ("channel", "address", "scope", "reason", "sender", "created_at")
DIGEST = ("id", "closes_at", "count", "sample")
NOTIFICATION = (
    *("id", "type", "idempotency_key", "to", "data", "locale", "collapse_key", "digest_id"),
    *("occurred_at", "created_at"),
)
DELIVERY = (
    *("id", "channel", "address", "status", "reason", "provider", "message_id", "attempts"),
    *("locale", "due_at", "expires_at", "updated_at"),
)
EVENT = ("at", "kind", "status", "reason", "provider", "result", "code", "detail", "message_id")


def export_user(recipient: Recipient) -> dict[str, Any]:
    """For `DjangoJSONEncoder`."""
    hashes = [address_hash(address) for address in _every_address(recipient)]
    log = ConsentChange.objects.filter(Q(recipient=recipient) | Q(address_hash__in=hashes))
    suppressions = Suppression.objects.filter(address_hash__in=hashes).order_by("id")
    return {
        "exported_at": timezone.now(),
        "user": {"id": recipient.external_id} | _fields(recipient, *PROFILE, "created_at"),
        "devices": list(recipient.devices.values(*DEVICE)),
        "preferences": _preferences(recipient),
        "consent_log": list(log.values(*CONSENT_CHANGE)),
        "suppressions": list(suppressions.values(*SUPPRESSION)),
        "notifications": _notifications(recipient),
        "inbox": _inbox(recipient),
        "digests": list(recipient.digests.order_by("id").values(*DIGEST)),
        "lists": lists_of(recipient),
        "locations": locations_of(recipient),
    }


def _every_address(recipient: Recipient) -> set[str]:
    written = Delivery.objects.filter(notification__recipient=recipient, channel__in=ADDRESS_FIELDS)
    former = written.exclude(address="").values_list("address", flat=True).distinct()
    return {*addresses_of(recipient).values(), *former}


def _preferences(recipient: Recipient) -> dict[str, Any]:
    """What was chosen, without the catalog's defaults."""
    start, end = recipient.quiet_start, recipient.quiet_end
    window = {"start": f"{start:%H:%M}", "end": f"{end:%H:%M}"} if start and end else None
    return {
        "categories": recipient.choices,
        "unsubscribed": recipient.unsubscribed,
        "quiet_hours": window,
        "paused_until": recipient.paused_until,
    }


def _notifications(recipient: Recipient) -> list[dict[str, Any]]:
    names = Prefetch("attachments", Attachment.objects.defer("content"))
    rows = with_events(Notification.objects.order_by("id")).prefetch_related(names)
    return [
        _notification(notification)
        for ids in batches(recipient.notifications.all())
        for notification in rows.filter(id__in=ids)
    ]


def _notification(notification: Notification) -> dict[str, Any]:
    attach_runs([notification])
    files = notification.attachments.all()
    return _fields(notification, *NOTIFICATION) | {
        "producer": notification.producer.name,
        "attachments": [_fields(file, "filename", "content_type") for file in files],
        "deliveries": [_delivery(delivery) for delivery in notification.deliveries.all()],
    }


def _delivery(delivery: Delivery) -> dict[str, Any]:
    content = content_of(delivery)
    return _fields(delivery, *DELIVERY) | {
        "content": content.fields if content else None,
        "content_rendered_again": bool(content and content.rendered_again),
        "events": [_fields(event, *EVENT) for event in delivery.events.all()],
    }


def _inbox(recipient: Recipient) -> list[dict[str, Any]]:
    """A sensitive message's words are left out; its delivery has them masked."""
    messages = list(Message.objects.filter(recipient=recipient, withdrawn=False).order_by("seq"))
    for message in messages:
        if message.sensitive:
            message.content = {}
    return [message.shown() for message in messages]


def _fields(row: object, *names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}
