"""A person as the actor of other people's notifications, in their export and their erasure.

A template may have cut or reworded the actor's name, so no search of the text would find it. What
is stored is dropped or rendered again instead.
"""

import heapq
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from notifyhub.catalog.current import template_version
from notifyhub.database.planning import reads_by_index
from notifyhub.delivery.chunks import ids
from notifyhub.delivery.history.loading import load
from notifyhub.delivery.history.lookups import carriers_of, rendered_with
from notifyhub.delivery.history.sensitive import secrets_erased
from notifyhub.delivery.models import Delivery, Notification, Run
from notifyhub.delivery.queue.reopening import reopen_deliveries
from notifyhub.delivery.queue.transitions import locked
from notifyhub.inbox.models import Message
from notifyhub.inbox.writing import withdraw
from notifyhub.privacy import batches
from preferences.models import Recipient
from templates.rendering import CompiledTemplate

BEFORE_ALL = UUID(int=0)
# A template may pass `digest` or its events on whole. In JSON, a line break before a word is \n.
_SHOWS_ACTORS = re.compile(r"(\b|\\[nrt])(?<!data\.)(actor|digest(?!\.count))\b")

Templates = Callable[[int], CompiledTemplate | None]


def acted_in(recipient: Recipient) -> list[dict[str, Any]]:
    """Only counts, since the messages and who got them are other people's business."""
    theirs = Notification.history.filter(actor=recipient, run=None).values("type").order_by("type")
    with reads_by_index():
        return list(
            theirs.annotate(count=Count("*"), first=Min("created_at"), last=Max("created_at"))
        )


def erase_as_actor(recipient: Recipient, after: UUID | None, stop_at: float) -> UUID | None:
    """In id order. If it runs out of time on the monotonic clock, it returns the last id done."""
    start, templates = after or BEFORE_ALL, cache(_showing_actors)
    rows = _ids_after(Notification.history.filter(actor=recipient), start)
    caused = heapq.merge(rows, _broadcast_to_inboxes(recipient, start))
    while batch := list(islice(caused, batches.BATCH)):
        _erase(list(dict.fromkeys(batch)), templates)
        if len(batch) == batches.BATCH and time.monotonic() > stop_at:
            return batch[-1]
    return None


def _ids_after(rows: QuerySet[Any], after: UUID) -> Iterator[UUID]:
    in_order = rows.order_by("id").values_list("id", flat=True)
    while True:
        with reads_by_index():
            page = list(in_order.filter(id__gt=after)[: batches.BATCH])
        yield from page
        if len(page) < batches.BATCH:
            return
        after = page[-1]


def _broadcast_to_inboxes(recipient: Recipient, after: UUID) -> Iterator[UUID]:
    """A broadcast's notifications may have no rows, and then only an inbox has their content."""
    runs = Run.objects.filter(actor=recipient).values_list("first_id", flat=True)
    for first_id in sorted(runs):
        if (last_id := ids.last_id(first_id)) > after:
            stored = _ids_after(Message.objects.filter(id__lte=last_id), max(first_id, after))
            yield from (id for id in map(ids.notification_of, stored) if id > after)


def _showing_actors(version_id: int) -> CompiledTemplate | None:
    template = template_version(version_id)
    sources = (json.dumps(template.content), *template.layouts.values())
    return template if any(map(_SHOWS_ACTORS.search, sources)) else None


def _erase(notification_ids: Sequence[UUID], templates: Templates) -> None:
    caused = load(notification_ids)
    carriers = {id for each in caused for id in carriers_of(each).values()} - {*notification_ids}
    shown = {
        delivery: template
        for notification in (*caused, *load(list(carriers)))
        for delivery in notification.deliveries.all()
        if delivery.template_version_id and (template := templates(delivery.template_version_id))
    }
    if kept := [delivery.id for delivery in shown if delivery.content is not None]:
        with transaction.atomic():
            reopen_deliveries(kept)
            list(locked(Delivery.objects.filter(id__in=kept)))
            Delivery.objects.filter(id__in=kept).update(content=None)
    inboxes = Message.objects.filter(withdrawn=False)
    stored = dict(inboxes.filter(id__in=[each.id for each in shown]).values_list("id", "content"))
    lost = []
    for delivery in (each for each in shown if each.id in stored):
        if (content := _rendered_again(shown[delivery], delivery)) is None:
            lost.append(delivery.id)
        elif content != stored[delivery.id]:
            inboxes.filter(id=delivery.id).update(content=content)
    withdraw(lost, timezone.now())


def _rendered_again(template: CompiledTemplate, delivery: Delivery) -> dict[str, Any] | None:
    """None if part of what it was made from is secret, or is no longer kept."""
    notification = delivery.notification
    digest = notification.digest
    if notification.secrets or secrets_erased(notification) or (digest and not digest.sample):
        return None
    return rendered_with(template, delivery, notification)
