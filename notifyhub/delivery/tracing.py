"""Answering "did they get it?": finding notifications, and telling their story in plain words."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet
from django.db.models.functions import Lower
from django.utils import timezone

from notifyhub.catalog.current import current_catalog, template_version
from notifyhub.delivery import composing
from notifyhub.delivery.jobs import Job
from notifyhub.delivery.models import Delivery, Event, EventKind, Notification
from notifyhub.delivery.statuses import Reason, Status
from preferences.addresses import normalise_phone, text_hash
from preferences.models import Channel, Recipient

MOST_MATCHES = 1000


@dataclass(frozen=True, slots=True)
class Content:
    fields: dict[str, Any]
    rendered_again: bool  # with the user as they are now, so it may differ from what they saw


def with_deliveries(notifications: QuerySet[Notification]) -> QuerySet[Notification]:
    deliveries = Delivery.objects.select_related("template_version").order_by("id")
    deliveries = deliveries.defer("template_version__content")
    related = notifications.select_related("recipient", "producer", "digest")
    return related.prefetch_related(Prefetch("deliveries", deliveries))


def with_events(notifications: QuerySet[Notification]) -> QuerySet[Notification]:
    return with_deliveries(notifications).prefetch_related("deliveries__events")


def search(text: str) -> QuerySet[Notification]:
    """By one of our ids, an idempotency key, a vendor's id, a user id, an email or a phone.

    Each is looked up on its own index: one query with ORs would read the whole table.
    """
    text = text.strip().replace("\0", "")
    address = text.lower()
    with suppress(ValueError):
        address = normalise_phone(text if text.startswith("+") else f"+{text.removeprefix('00')}")
    people = Recipient.objects.annotate(mail=Lower("email"))
    lookups = ({"external_id": text}, {"mail": address}, {"phone": address})
    recipients = [pk for by in lookups for pk in people.filter(**by).values_list("pk", flat=True)]
    addressed = Delivery.objects.filter(channel__in=[Channel.EMAIL, Channel.SMS])
    sources: list[QuerySet[Any, Any]] = [
        Notification.objects.filter(key_hash=text_hash(text)).values_list("id"),
        Notification.objects.filter(recipient__in=recipients).values_list("id"),
    ]
    deliveries = [
        addressed.annotate(to=Lower("address")).filter(to=address),
        Delivery.objects.filter(message_id=text).exclude(message_id=""),
    ]
    ids = set()
    with suppress(ValueError):
        ids.add(UUID(text))
        deliveries.append(Delivery.objects.filter(id=UUID(text)))
    sources += [found.values_list("notification") for found in deliveries]
    if text:
        ids |= {id for source in sources for (id,) in source.order_by("-id")[:MOST_MATCHES]}
    return Notification.objects.filter(id__in=ids).order_by("-id")


def content_of(delivery: Delivery) -> Content | None:
    """What was sent, with sensitive fields masked. Bulk content is not kept, but made again."""
    if delivery.content is not None:
        return Content(delivery.content, rendered_again=False)
    notification, catalog = delivery.notification, current_catalog()
    message_type = catalog.types.get(notification.type)
    if not (delivery.template_version_id and message_type and delivery.address):
        return None
    job = Job(delivery, notification, notification.recipient, message_type, catalog, timezone.now())
    job.address, job.digest = delivery.address, notification.digest
    notification.locale = notification.locale or delivery.locale
    fields = composing.masked_content(job, template_version(delivery.template_version_id))
    return Content(fields, rendered_again=True) if fields else None


def standing(status: str, reason: str) -> str:
    return f"{status} ({reason})" if reason else status


def describe(event: Event) -> str:
    """One line, such as "apns: retry, 503 ServiceUnavailable → scheduled (retry)"."""
    said = " ".join(filter(None, [event.code, event.detail]))
    moved = standing(event.status, event.reason)
    if event.status == Status.SCHEDULED and event.due_at:
        moved += f" until {event.due_at:%Y-%m-%d %H:%M:%S} UTC"
    if event.kind == EventKind.DECISION:
        said = said or (f"{Reason(event.reason).label.capitalize()}." if event.reason else "")
        return ": ".join(filter(None, [moved, said]))
    who = event.provider or ("the app" if event.kind == EventKind.RECEIPT else "no provider")
    line = f"{event.kind}, {who}: {', '.join(filter(None, [event.result, said]))}"
    return f"{line} → {moved}" if moved else line
