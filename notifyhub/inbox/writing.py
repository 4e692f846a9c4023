"""Every write to an inbox: it takes the inbox's next numbers, and then wakes its sockets."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Least

from notifyhub.core import broker
from notifyhub.inbox import sql
from notifyhub.inbox.models import Inbox, Message
from notifyhub.inbox.owners import Owner, inboxes_of

WAKE_CHANNEL = "notifyhub:inbox"
WITHDRAWAL_KEPT = timedelta(days=30)
BATCH = 1000

CollapseGroup = tuple[Owner, str, str]  # with a collapse key and its scope


class Mark(StrEnum):
    READ = "read"
    UNREAD = "unread"
    ARCHIVE = "archive"


@transaction.atomic(savepoint=False)
def store(messages: Sequence[Message]) -> None:
    """A message that is there already stays as it is."""
    counts = Counter(message.inbox_id for message in messages)
    last = dict(sql.run("take_numbers", inboxes=list(counts), counts=list(counts.values())))
    for message in messages:
        last[message.inbox_id] += 1
        message.seq = last[message.inbox_id]
    Message.objects.bulk_create(messages, ignore_conflicts=True)
    wake_sockets(counts)


def mark(inbox_id: int, messages: QuerySet[Message], how: Mark, now: datetime) -> list[UUID]:
    """Returns the ids of the messages that changed."""
    field = "archived_at" if how == Mark.ARCHIVE else "read_at"
    clearing = how == Mark.UNREAD
    unchanged = messages.filter(**{f"{field}__isnull": not clearing})
    with transaction.atomic():
        lock([inbox_id])
        ids = list(unchanged.values_list("id", flat=True))
        _change(ids, [inbox_id], **{field: None if clearing else now})
    return ids


@transaction.atomic(savepoint=False)
def withdraw(ids: Collection[UUID], now: datetime) -> set[UUID]:
    """Withdraw these messages, from open apps too. Returns the ids that were withdrawn."""
    found = Message.objects.filter(id__in=ids, withdrawn=False)
    if inboxes := dict(found.values_list("id", "inbox_id")):
        lock(inboxes.values())
        kept_until = Least("expires_at", now + WITHDRAWAL_KEPT)
        _change(list(inboxes), inboxes.values(), withdrawn=True, content={}, expires_at=kept_until)
    return set(inboxes)


def withdraw_older(newest: Mapping[CollapseGroup, tuple[datetime, UUID]], now: datetime) -> None:
    """Withdraw each group's messages that are older than this time and notification."""
    owners, keys = inboxes_of({group[0] for group in newest}), {group[1] for group in newest}
    keyed = Message.objects.filter(
        inbox_id__in=list(owners), collapse_key__in=keys, withdrawn=False
    )
    rows = keyed.exclude(collapse_key="").values_list(
        "id", "occurred_at", "notification_id", "inbox_id", "collapse_key", "collapse_scope"
    )
    stale = [
        id
        for id, occurred_at, notification_id, inbox_id, key, scope in rows
        if (rank := newest.get((owners[inbox_id], key, scope)))
        and (occurred_at, notification_id) < rank
    ]
    withdraw(stale, now)


def purge_expired(now: datetime) -> None:
    """Clients know when each message expires, so they need not be told."""
    expired = Message.objects.filter(expires_at__lte=now).select_for_update(skip_locked=True)
    deleted = BATCH
    while deleted == BATCH:
        with transaction.atomic():
            deleted, _ = Message.objects.filter(id__in=expired.values("id")[:BATCH]).delete()


def wake_sockets(inbox_ids: Collection[int]) -> None:
    """Best effort, after the commit: gateways also ask PostgreSQL each second."""

    def publish() -> None:
        with suppress(broker.BrokerAway), broker.redis_client() as redis:
            redis.publish(WAKE_CHANNEL, " ".join(map(str, inbox_ids)))

    transaction.on_commit(publish)


def lock(inbox_ids: Collection[int]) -> None:
    inboxes = Inbox.objects.filter(pk__in=list(inbox_ids))
    list(inboxes.select_for_update().order_by("pk").values_list("pk"))


def _change(ids: list[UUID], inbox_ids: Collection[int], **values: Any) -> None:
    if ids:
        Message.objects.filter(id__in=ids).update(**values)
        sql.run("number_changes", ids=ids)
        wake_sockets(set(inbox_ids))
