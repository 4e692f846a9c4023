"""A closed digest is sent by one of its events on each channel: that channel's carrier."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, Func, OuterRef, QuerySet

from notifyhub.delivery import sql
from notifyhub.delivery.log.retrieval import retrieve
from notifyhub.delivery.models import Delivery, Digest, Notification
from notifyhub.delivery.queue.fallback_chains import FollowUp
from notifyhub.delivery.statuses import ARRIVED, OPEN, Reason, Status
from preferences.models import Channel

SAMPLE = 20  # the events that a template sees; `digest.count` counts them all
ACTORS = 10  # likewise, for `digest.actors` and `digest.actor_count`
DROPPED = (Reason.CANCELLED, Reason.EXPIRED, Reason.LEFT_LIST)
STEPPED_IN = "It now carries its digest, whose newest event was cancelled or has expired."


@transaction.atomic
def close(digests: QuerySet[Digest], now: datetime) -> None:
    # Counting is a second statement: its snapshot sees whoever joined while we waited for the lock.
    _count([digest.id for digest in _locked(digests)], now)


def revise(deliveries: Collection[Delivery], now: datetime) -> list[FollowUp]:
    """Update the closed digests of deliveries that were just cancelled, expired or digested.

    Cancelled and expired events are left out of what is still to be sent.

    Returns the new carriers that must go back to the queue, locked for the caller's transaction.
    """
    events = Notification.objects.filter(id__in={each.notification_id for each in deliveries})
    touched = Digest.objects.filter(id__in=events.values("digest"))
    # Open ones are locked too, since one that is closing cannot see this transaction's work.
    if not (closed := [digest for digest in _locked(touched) if digest.count is not None]):
        return []
    carrying, stale = _carrying(closed), []
    any_dropped = any(each.cancelled for each in deliveries)
    for digest in closed:
        loaded = {channel: carrying[id, channel] for channel, id in digest.carriers.items()}
        kept = {
            channel: digest.carriers[channel] for channel in loaded if not _lost(loaded[channel])
        }
        unsent = any(each.has_not_left for rows in loaded.values() for each in rows)
        if kept != digest.carriers or (any_dropped and unsent):
            digest.carriers = kept
            stale.append(digest)
    if stale:
        members = Notification.history.filter(digest__in=stale).values_list("id", flat=True)
        retrieve(list(members))  # one of them may have to step in
        Digest.objects.bulk_update(stale, ["carriers"])
        _count([digest.id for digest in stale], now)
        carrying = _carrying(Digest.objects.filter(id__in=[digest.id for digest in closed]))
    ids = [each.id for rows in carrying.values() for each in rows if each.reason == Reason.DIGESTED]
    # Skip locked rows, since waiting could deadlock. A transaction that is cancelling or digesting
    # one of them calls this function next.
    digested = Delivery.objects.filter(id__in=ids, reason=Reason.DIGESTED, cancelled=False)
    free = digested.select_for_update(skip_locked=True).defer("content")
    return [FollowUp(each, Status.QUEUED, "", STEPPED_IN) for each in free]


def digest_is_unsent() -> Exists:
    """A condition on a delivery: its closed digest may still be sent on some channel."""
    ids = Func(
        OuterRef("notification__digest__carriers"),
        template="(SELECT value::uuid FROM jsonb_each_text(%(expressions)s))",
    )
    return Exists(Delivery.objects.filter(notification__in=ids, status__in=(*OPEN, Status.DEAD)))


def _locked(digests: QuerySet[Digest]) -> list[Digest]:
    return list(digests.select_for_update().order_by("group", "id").defer("sample"))


def _count(ids: Sequence[UUID], now: datetime) -> None:
    if ids:
        sql.run("close_digests", ids=sql.array(ids), sample=SAMPLE, actors=ACTORS, now=now)


def _carrying(digests: Iterable[Digest]) -> dict[tuple[str, str], list[Delivery]]:
    """The carriers' deliveries, by notification and channel."""
    wanted = {(id, channel) for digest in digests for channel, id in digest.carriers.items()}
    found = defaultdict(list)
    for each in Delivery.objects.filter(notification__in={id for id, _ in wanted}).defer("content"):
        if (key := (str(each.notification_id), each.channel)) in wanted:
            found[key].append(each)
    return found


def _lost(rows: Sequence[Delivery]) -> bool:
    """Whether a carrier was cancelled or expired, and can reach none of the person's devices."""
    dropped = any(each.cancelled or each.reason in DROPPED for each in rows)
    return dropped and not any(map(_may_arrive, rows))


def _may_arrive(delivery: Delivery) -> bool:
    if delivery.channel == Channel.IN_APP and delivery.cancelled:  # it has been withdrawn
        return False
    return delivery.status in (*OPEN, *ARRIVED, Status.DEAD)
