"""Retention's steps for old notifications: clear their content, and later delete their log."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q
from django.db.models.expressions import RawSQL

from notifyhub.delivery.models import (
    Attachment,
    CapUse,
    Delivery,
    Digest,
    Event,
    Notification,
    SearchTerm,
)
from notifyhub.delivery.queue.transitions import locked
from notifyhub.delivery.statuses import ARRIVED, OPEN, Status
from notifyhub.privacy.models import DeferredPurge
from preferences.tables import any_of

UNSETTLED = (*OPEN, Status.DEAD)  # a dead letter may still be replayed


def clear_content(ids: Collection[UUID], quiet_since: datetime) -> None:
    """Clear the content of settled notifications, and record the others to be tried again.

    A campaign's notifications are skipped, since they store no content.
    """
    own = Notification.objects.filter(id__in=_any(ids), run=None).values_list("id", flat=True)
    candidates = set(own)
    due, _ = _settled(candidates, quiet_since)
    DeferredPurge.objects.filter(pk__in=_any(set(ids) - (candidates - due))).delete()
    DeferredPurge.objects.bulk_create(
        [DeferredPurge(pk=id) for id in candidates - due], ignore_conflicts=True
    )
    # Empty, not null: null content would be rendered again from data that is gone.
    sent = Delivery.objects.filter(notification__in=_any(due)).exclude(template_version=None)
    sent.update(content={}, body_hash=None)
    Attachment.objects.filter(notification__in=_any(due)).delete()
    SearchTerm.objects.filter(notification__in=_any(due)).delete()
    Notification.objects.filter(id__in=_any(due)).update(
        data={}, secrets={}, secrets_check_at=None, attachment_bytes=None
    )


def delete_log(
    ids: Collection[UUID], before: datetime, quiet_since: datetime, cooled_since: datetime
) -> None:
    old = Notification.objects.filter(id__in=_any(ids), created_at__lt=before)
    # Keep a notification for as long as a cooldown may depend on it.
    old = old.filter(Q(cleared_at=None) | Q(cleared_at__lt=cooled_since))
    due, deliveries = _settled(set(old.values_list("id", flat=True)), quiet_since)
    # A CapUse with no delivery counts against the cap, so delete those of unsent deliveries.
    unsent = [id for id, status in deliveries.items() if status not in ARRIVED]
    CapUse.objects.filter(delivery__in=_any(unsent)).delete()
    Event.objects.filter(delivery__in=_any(deliveries)).delete()
    Delivery.objects.filter(id__in=_any(deliveries)).delete()
    Attachment.objects.filter(notification__in=_any(due)).delete()
    SearchTerm.objects.filter(notification__in=_any(due)).delete()
    Notification.objects.filter(id__in=_any(due)).delete()


def clear_digests(ids: Collection[UUID], before: datetime) -> None:
    closed = Digest.objects.filter(id__in=ids, closes_at__lt=before).exclude(sample=[])
    needing = Delivery.objects.filter(notification__digest=OuterRef("pk"), status__in=UNSETTLED)
    closed.filter(~Exists(needing)).update(sample=[])


def delete_digests(ids: Collection[UUID], before: datetime) -> None:
    members = Notification.objects.filter(digest=OuterRef("pk"))
    Digest.objects.filter(~Exists(members), id__in=ids, closes_at__lt=before).delete()


def _settled(ids: set[UUID], quiet_since: datetime) -> tuple[set[UUID], dict[UUID, str]]:
    """The notifications that settled long enough ago, and the statuses of their deliveries.

    The deliveries stay locked, so that no receipt or replay reopens one meanwhile.
    """
    found = locked(Delivery.objects.filter(notification__in=_any(ids)))
    rows = list(found.values_list("id", "notification_id", "status", "updated_at"))
    due = ids - {of for _, of, status, at in rows if status in UNSETTLED or at > quiet_since}
    return due, {id: status for id, of, status, _ in rows if of in due}


def _any(ids: Collection[UUID]) -> RawSQL:
    return any_of(map(str, ids), "uuid")
