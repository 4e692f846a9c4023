"""Deleting a list. It loses its name at once, and its members a batch at a time."""

import json
import time
from collections.abc import Collection
from datetime import datetime

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, TextField
from django.db.models.functions import Cast

from notifyhub.campaigns.audience import lists_named
from notifyhub.campaigns.errors import ListInUse
from notifyhub.campaigns.models import OVER, Campaign, ListMember, RecipientList

BATCH = 5000
WORK_FOR = 40.0  # seconds in each minute, half of them spent sleeping

# Rows that an erasure or another sweep has locked are left for the next pass.
REMOVE_MEMBERS = """
    WITH removed AS (
        DELETE FROM campaigns_listmember WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM campaigns_listmember
            WHERE list_id = %(list)s AND recipient_id > %(after)s
            ORDER BY recipient_id LIMIT %(limit)s FOR UPDATE SKIP LOCKED
        ))
        RETURNING recipient_id
    )
    SELECT count(*), max(recipient_id) FROM removed
"""
REMOVE_LIST = """
    DELETE FROM campaigns_recipientlist
    WHERE id = %(list)s AND NOT EXISTS (SELECT FROM campaigns_listmember WHERE list_id = %(list)s)
"""


def delete_list(name: str) -> None:
    """Raises DoesNotExist, or ListInUse if an unfinished campaign names it.

    Without its members an excluded list would widen that campaign's audience. So would a new list
    that took its name, which is why drafts count too.
    """
    with transaction.atomic():
        found = RecipientList.objects.select_for_update().get(name=name)
        if campaigns := campaigns_using(name):
            raise ListInUse(campaigns)
        RecipientList.objects.filter(pk=found.pk).update(name=None)
    _remove_batch(found.pk, after=0)


@transaction.atomic
def delete_empty(ids: Collection[int], made_before: datetime) -> None:
    """Those of these lists that have no members, and that no unfinished campaign names."""
    has_members = Exists(ListMember.objects.filter(list=OuterRef("pk")))
    empty = RecipientList.objects.filter(~has_members, pk__in=ids, created_at__lt=made_before)
    if locked := list(empty.select_for_update(skip_locked=True).values_list("pk", flat=True)):
        audiences = Campaign.objects.exclude(status__in=OVER).values_list("audience", flat=True)
        needed = {name for audience in audiences for name in lists_named(audience)}
        # Asks again whether each is empty, since a member may have joined before the lock.
        empty.filter(pk__in=locked).exclude(name__in=needed).delete()


def campaigns_using(name: str) -> list[Campaign]:
    """The unfinished campaigns whose audiences name this list."""
    unfinished = Campaign.objects.exclude(status__in=OVER).alias(text=Cast("audience", TextField()))
    likely = unfinished.filter(text__contains=json.dumps(name, ensure_ascii=False)[1:-1])
    return [each for each in likely.order_by("id") if name in lists_named(each.audience)]


def sweep(seconds: float) -> bool:
    """Remove the members of deleted lists. Returns whether more are left."""
    stop_at = time.monotonic() + seconds
    for list_id in RecipientList.with_deleted.filter(name=None).values_list("pk", flat=True):
        after: int | None = 0
        while after is not None:
            if (began := time.monotonic()) >= stop_at:
                return True
            after = _remove_batch(list_id, after)
            time.sleep(time.monotonic() - began)
    return False


def _remove_batch(list_id: int, after: int) -> int | None:
    """Returns the user after whom to go on, or None at the list's end."""
    with connection.cursor() as cursor:
        cursor.execute(REMOVE_MEMBERS, {"list": list_id, "after": after, "limit": BATCH})
        count, last = cursor.fetchone()
        if count == BATCH:
            return int(last)
        cursor.execute(REMOVE_LIST, {"list": list_id})
        return None
