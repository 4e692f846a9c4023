"""Deleting a person's inboxes, or a tenant's. Each batch is a transaction."""

import math
import time
from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from notifyhub.inbox import writing
from notifyhub.inbox.models import Connection, Inbox, Message, TenantInbox

INBOXES_AT_ONCE = 200


def delete_for_person(recipient_id: int) -> None:
    while not _delete_some([recipient_id]):
        pass
    _delete_in_tenants(TenantInbox.objects.filter(recipient=recipient_id), math.inf)


def delete_for_tenant(tenant_id: str, stop_at: float = math.inf) -> bool:
    """Returns whether all are gone, by this `time.monotonic()`.

    It only frees the space: a tenant's tokens and sockets stop as soon as it is deleted.
    """
    return _delete_in_tenants(TenantInbox.objects.filter(tenant=tenant_id), stop_at)


def _delete_in_tenants(inboxes: QuerySet[TenantInbox], stop_at: float) -> bool:
    # The lock waits for a worker that is storing a message, which nothing could find afterwards.
    in_lock_order = inboxes.select_for_update().order_by("tenant_id", "recipient_id")
    while True:
        with transaction.atomic():
            if not (rows := list(in_lock_order[:INBOXES_AT_ONCE])):
                return True
            if _delete_some([row.inbox_id for row in rows]):
                TenantInbox.objects.filter(pk__in=[row.pk for row in rows]).delete()
        if time.monotonic() > stop_at:
            return not inboxes.exists()


@transaction.atomic(savepoint=False)
def _delete_some(inbox_ids: Collection[int]) -> bool:
    """Delete a batch of messages, and with the last batch the inboxes. Returns whether it was."""
    writing.lock(inbox_ids)
    writing.wake_sockets(inbox_ids)
    # Read in the index's order, or PostgreSQL may walk the whole table for the first few.
    messages = Message.objects.filter(inbox_id__in=inbox_ids).order_by("inbox_id", "seq")
    ids = list(messages.values_list("id", flat=True)[: writing.BATCH])
    Message.objects.filter(id__in=ids).delete()
    if is_last := len(ids) < writing.BATCH:
        Inbox.objects.filter(id__in=inbox_ids).delete()
        Connection.objects.filter(inbox_id__in=inbox_ids).delete()
    return is_last
