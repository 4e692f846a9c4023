"""Bringing messages into the queue before they are changed, from the log or from their chunks.

Call these in the transaction that makes the change, before it locks any delivery.
"""

from collections.abc import Collection
from uuid import UUID

from django.utils import timezone

from notifyhub.delivery.chunks import extraction, finding, ids
from notifyhub.delivery.log.retrieval import retrieve
from notifyhub.delivery.models import Delivery


def reopen(notification_ids: Collection[UUID]) -> None:
    extraction.extract(finding.places_of(notification_ids), timezone.now())
    retrieve(notification_ids)


def reopen_deliveries(delivery_ids: Collection[UUID]) -> None:
    """Their notifications' other channels stay in their chunks."""
    derived = {id for id in delivery_ids if ids.is_derived(id)}
    extraction.extract(finding.places_of(derived), timezone.now())
    others = Delivery.history.among("id", {*delivery_ids} - derived)
    retrieve({*map(ids.notification_of, derived), *others.values_list("notification", flat=True)})
