"""Cancelling by a filter: in chunks, in the queue, and what it can still affect in the log."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import chain
from uuid import UUID

from django.db.models import BigIntegerField, DateTimeField, Q
from django.utils import timezone

from notifyhub.core.ids import EPOCH, first_id_at
from notifyhub.database.planning import by_index
from notifyhub.delivery.chunks import ids
from notifyhub.delivery.log.retrieval import retrieve
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.operations import cancel_runs
from notifyhub.delivery.operations.cancel import (
    CHUNK,
    CONFIRMED_BY_VENDOR,
    RECEIPTS_COME_FOR,
    cancel,
    chunks,
)
from notifyhub.delivery.operations.filters import Filter, condition_of, matching, matching_runs
from notifyhub.delivery.statuses import Status
from notifyhub.inbox.models import Message
from notifyhub.providers.config import configured_providers
from preferences.models import Channel

CLOCKS_DIFFER_BY = timedelta(minutes=1)
# Version 0.1.0's table has no partitions, so only its ids can bound a search.
LEGACY_REACH = timedelta(days=35)


def cancel_matching(conditions: Filter, actor: str) -> int:
    """Returns how many deliveries were stopped."""
    # A filter by type or producer must not also withdraw past messages from inboxes.
    keep_history = conditions.keys().isdisjoint({"ids", "campaign", "broadcast", "since"})
    chosen, now = matching(conditions), timezone.now()
    stopped = cancel_runs.cancel_pending(conditions, actor)
    stopped += cancel(chosen, actor, keep_history=keep_history)
    for page in chain(_in_inboxes(conditions, now, keep_history), _unconfirmed(now)):
        with by_index():
            found = Delivery.history.among("id", page).filter(condition_of(conditions))
            wanted = _with_digests(list(found.values_list("notification", flat=True)))
            reopened = chosen.filter(notification__in=retrieve(wanted))
            stopped += cancel(reopened, actor, keep_history=keep_history)
    if "provider" in conditions:  # a run can be cancelled only by channel
        for page in _compact_records(conditions, now):
            with by_index():
                retrieve({ids.notification_of(id) for id in page})
                stopped += cancel(chosen.filter(id__in=page), actor)
    return stopped


def _in_inboxes(conditions: Filter, now: datetime, keep_history: bool) -> Iterator[list[UUID]]:
    """Pages of delivery ids, narrowed by as much of the filter as an inbox's rows can tell."""
    if conditions.get("channel", Channel.IN_APP) != Channel.IN_APP:
        return iter(())
    shown = Message.objects.filter(withdrawn=False)
    if keep_history:
        shown = shown.filter(expires_at__gt=now)
    if "type" in conditions:
        shown = shown.filter(type=conditions["type"])
    if "since" in conditions:
        shown = shown.filter(_made_since(conditions["since"]))
    if "campaign" in conditions or "broadcast" in conditions:
        runs = matching_runs(conditions).filter(channels__contains=Channel.IN_APP)
        if (first := runs.order_by("started_at").first()) is None:
            return iter(())
        shown = shown.filter(_made_since(first.started_at), type__in=runs.values("type"))
    return chunks(shown)


def _unconfirmed(now: datetime) -> Iterator[list[UUID]]:
    """Those that a receipt could still turn into a retry. A compact record is left to its run."""
    since = now - RECEIPTS_COME_FOR
    recent = Delivery.history.since(since)
    described = recent.alias(
        end=recent.column("ended_at", DateTimeField()),
        person=recent.column("recipient_id", BigIntegerField()),
    )
    sent = described.filter(
        Q(end__lte=now + LEGACY_REACH) | _made_since(now - LEGACY_REACH),
        Q(person=None),
        status=Status.SENT,
        updated_at__gt=since,
        channel__in=CONFIRMED_BY_VENDOR,
        provider__in=_reporting(),
        cancelled=False,
    )
    found = sorted(sent.values_list("id", flat=True))  # at once, since no index finds them
    for start in range(0, len(found), CHUNK):
        yield found[start : start + CHUNK]


def _compact_records(conditions: Filter, now: datetime) -> Iterator[list[UUID]]:
    """Pages of those that the filter's provider could still turn into a retry."""
    since = now - RECEIPTS_COME_FOR
    runs = cancel_runs.recent(matching_runs(conditions), now).only("first_id")
    for run in runs if conditions["provider"] in _reporting() else ():
        own = Delivery.history.since(since).filter(
            id__range=(run.first_id, ids.last_id(run.first_id))
        )
        yield from chunks(own.filter(status=Status.SENT, provider=conditions["provider"]))


def _reporting() -> list[str]:
    return [provider.name for provider in configured_providers() if provider.has_receipts]


def _made_since(moment: datetime) -> Q:
    return Q(id__gte=first_id_at(max(moment, EPOCH + CLOCKS_DIFFER_BY) - CLOCKS_DIFFER_BY))


def _with_digests(wanted: Sequence[UUID]) -> set[UUID]:
    """A digest's other events too, or one that the filter matches could step in as its carrier."""
    events = Notification.history.among("id", wanted).filter(digest__isnull=False)
    digests = set(events.values_list("digest", flat=True))
    return {*wanted, *Notification.history.filter(digest__in=digests).values_list("id", flat=True)}
