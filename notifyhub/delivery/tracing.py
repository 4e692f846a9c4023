"""Answering "did they get it?": finding notifications, what they said, and whether they arrived."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Prefetch, QuerySet, TextField
from django.db.models.functions import Cast, Lower
from django.utils import timezone

from notifyhub.catalog.current import current_catalog, template_version
from notifyhub.delivery import composing, sql
from notifyhub.delivery.changes import storable
from notifyhub.delivery.jobs import Job
from notifyhub.delivery.models import Delivery, Event, Notification
from notifyhub.delivery.runs import attach_runs
from notifyhub.delivery.sensitive import MASK
from notifyhub.delivery.statuses import OPEN, Reason, Status
from notifyhub.delivery.stories import Step
from preferences.addresses import phone_readings, text_hash
from preferences.models import Channel, Recipient

MOST_MATCHES = 1000
LONGEST_SEARCH = 1024  # a device token
POLL = 0.1
# Whoever holds such a link can change the person's consent in their name.
SIGNED_LINK = re.compile(r"(/(?:preferences|unsubscribe)/)[\w.-]+\.[\w-]{43}")


@dataclass(frozen=True, slots=True)
class Content:
    fields: dict[str, Any]
    rendered_again: bool  # with the user as they are now, so it may differ from what they saw


def with_deliveries(notifications: QuerySet[Notification]) -> QuerySet[Notification]:
    deliveries = Delivery.objects.select_related("template_version").order_by("id")
    deliveries = deliveries.defer("template_version__content")
    related = notifications.select_related("recipient", "producer", "digest")
    related = related.prefetch_related("run")
    return related.prefetch_related(Prefetch("deliveries", deliveries))


def with_events(notifications: QuerySet[Notification]) -> QuerySet[Notification]:
    return with_deliveries(notifications).prefetch_related("deliveries__events")


def with_causes(letters: QuerySet[Delivery]) -> QuerySet[Delivery]:
    deaths = Prefetch("events", Event.objects.filter(status=Status.DEAD))
    related = letters.select_related("notification__recipient").defer("content")
    return related.prefetch_related(deaths)


def cause_of(letter: Delivery) -> str:
    """What last put it in the dead-letter queue. Load it through `with_causes`."""
    deaths = list(letter.events.all())
    return Step.model_validate(deaths[-1]).words if deaths else ""


def search(text: str) -> QuerySet[Notification]:
    """By one of our ids, an idempotency key, a vendor's id, or anything that finds a user.

    Each is looked up on its own index: one query with ORs would read the whole table.
    """
    if not _trimmed(text):
        return Notification.objects.none()
    users = list(find_users(text).values_list("pk", flat=True))
    theirs = Notification.objects.filter(recipient__in=users)
    addressed = Delivery.objects.filter(channel__in=[Channel.EMAIL, Channel.SMS])
    addressed = addressed.annotate(to=Lower("address")).order_by("-updated_at")
    ids = _ids_named(text)
    # Ids sort by time. As text they have no index, so the planner cannot choose to walk one.
    ids += theirs.order_by(Cast("id", TextField()).desc()).values_list("id", flat=True)[
        :MOST_MATCHES
    ]
    for (address,) in sql.run("addresses_used", addresses=as_addresses(text)):
        ids += addressed.filter(to=address).values_list("notification", flat=True)[:MOST_MATCHES]
    return _newest_first(ids)


def identified(text: str) -> QuerySet[Notification]:
    """By id, key or vendor's id alone: an order's key may well equal some user's id."""
    return _newest_first(_ids_named(text))


def find_users(text: str) -> QuerySet[Recipient]:
    """By user id, email, phone or device token."""
    if not (text := _trimmed(text)):
        return Recipient.objects.none()
    addresses = as_addresses(text)
    people = Recipient.objects.annotate(mail=Lower("email")).values_list("pk", flat=True)
    found = (
        people.filter(external_id=text),
        people.filter(mail=text.lower()),
        people.filter(phone__in=addresses),
        people.filter(devices__token=text),
    )
    return Recipient.objects.filter(pk__in=[pk for some in found for pk in some[:MOST_MATCHES]])


def as_addresses(text: str) -> list[str]:
    """The stored spellings of an email, or of a phone with or without its country code."""
    text = _trimmed(text)
    return sorted(phone_readings(text)) or [text.lower()]


def content_of(delivery: Delivery) -> Content | None:
    """What was sent, with sensitive fields and signed links masked."""
    fields = _render_again(delivery) if delivery.content is None else delivery.content
    return Content(without_links(fields), delivery.content is None) if fields else None


def carriers_of(notification: Notification) -> dict[str, UUID]:
    """By channel, the other notification that is sent for this one's digest."""
    carriers = notification.digest.carriers if notification.digest else {}
    return {channel: UUID(id) for channel, id in carriers.items() if UUID(id) != notification.id}


def await_outcome(notification_id: UUID, timeout: timedelta) -> set[str]:
    """Its deliveries' statuses, once none can move before the timeout. Digests are followed."""
    deadline = timezone.now() + timeout
    while True:
        deliveries = _deciding(notification_id)
        moving = any(
            d.status in OPEN and (d.status != Status.SCHEDULED or d.due_at < deadline)
            for d in deliveries
        )
        if not moving or timezone.now() >= deadline:
            return {delivery.status for delivery in deliveries}
        time.sleep(POLL)


def _deciding(notification_id: UUID) -> list[Delivery]:
    deliveries = Delivery.objects.defer("content")
    own = list(deliveries.filter(notification=notification_id))
    if digested := {d.channel for d in own if d.reason == Reason.DIGESTED}:
        for channel, carrier in carriers_of(own[0].notification).items():
            if channel in digested:
                own += deliveries.filter(notification=carrier, channel=channel)
    return own


def _trimmed(text: str) -> str:
    return storable(text.strip(), LONGEST_SEARCH)


def _ids_named(text: str) -> list[UUID]:
    trimmed = _trimmed(text)
    keys = {text_hash(trimmed), text_hash(storable(text))}  # a key may end in a space
    ids = list(Notification.objects.filter(key_hash__in=keys).values_list("id", flat=True))
    owners = Delivery.objects.values_list("notification", flat=True)
    ids += owners.filter(message_id=trimmed).exclude(message_id="")[:MOST_MATCHES]
    with suppress(ValueError):
        ids += [UUID(trimmed), *owners.filter(id=UUID(trimmed))]
    return ids


def _newest_first(ids: Iterable[UUID]) -> QuerySet[Notification]:
    newest = sorted(set(ids), reverse=True)[:MOST_MATCHES]
    return Notification.objects.filter(id__in=newest).order_by("-id")


def _render_again(delivery: Delivery) -> dict[str, Any] | None:
    """Bulk content is not kept, but the version of its template is."""
    notification, catalog = copy(delivery.notification), current_catalog()
    message_type = catalog.types.get(notification.type)
    if not (delivery.template_version_id and message_type and delivery.address):
        return None
    attach_runs([notification])
    job = Job(delivery, notification, notification.recipient, message_type, catalog, timezone.now())
    job.address, job.digest = delivery.address, notification.digest
    notification.locale = notification.locale or delivery.locale
    return composing.masked_content(job, template_version(delivery.template_version_id))


def without_links(value: Any) -> Any:
    """A signed link acts for the person, so those who read the log do not get it."""
    if isinstance(value, dict):
        return {name: without_links(item) for name, item in value.items()}
    if isinstance(value, list):
        return [without_links(item) for item in value]
    return SIGNED_LINK.sub(rf"\1{MASK}", value) if isinstance(value, str) else value
