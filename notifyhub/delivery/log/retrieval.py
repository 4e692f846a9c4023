"""Moving notifications back from the log, so that they can be changed.

Call these in a transaction. Until it ends, the notifications cannot be archived again.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from datetime import datetime
from uuid import UUID

from django.db.models import Model
from django.utils import timezone

from notifyhub.core.ids import time_of
from notifyhub.delivery import sql
from notifyhub.delivery.chunks import ids, planning
from notifyhub.delivery.log.moves import moving
from notifyhub.delivery.models import Delivery, Event, Notification, Run
from notifyhub.delivery.models.messages import STAY
from preferences import bulk


def retrieve(notification_ids: Collection[UUID]) -> set[UUID]:
    """Returns the ids that are now in the queue."""
    while notification_ids:
        held = {id for (id,) in sql.run_prepared("hold", ids=sql.array(notification_ids))}
        # Part of a campaign's notification may be in the log while the rest is in the queue.
        doubtful = [id for id in notification_ids if id not in held or ids.is_derived(id)]
        if not doubtful:
            return held
        since = time_of(min(doubtful))
        away = sql.run("away", ids=sql.array(doubtful), held=sql.array(held), since=since)
        if not away:
            return held
        _move([id for (id,) in away], since)
    return set()


def retrieve_or_create(notifications: Collection[Notification]) -> None:
    """For campaigns' notifications that were made in memory, and may be stored already."""
    by_id = {notification.id: notification for notification in notifications}
    while missing := by_id.keys() - retrieve(by_id):
        _create([by_id[id] for id in missing])


def _move(notification_ids: Sequence[UUID], since: datetime) -> None:
    locked = sql.run("lock_archived", ids=sql.array(notification_ids), since=since)
    if not locked:
        return
    query = sql.statement("retrieve").format(
        notification=bulk.quoted(name for name in _columns(Notification) if name != "archive_at"),
        delivery=bulk.quoted(_columns(Delivery)),
        event=bulk.quoted(_columns(Event)),
    )
    parameters = {
        "notifications": sql.array(id for kind, id in locked if kind == "notification"),
        "deliveries": sql.array(id for kind, id in locked if kind == "delivery"),
        "since": since,
        "archive_at": timezone.now() + STAY,
    }
    with moving():
        compact = sql.run_text(query, parameters)
    people = defaultdict(set)
    for run_id, due_at, recipient_id in compact:
        people[run_id, due_at].add(recipient_id)
    runs = Run.objects.in_bulk({run_id for run_id, _ in people})
    _create(
        [
            notification
            for (run_id, due_at), recipient_ids in people.items()
            for notification in planning.notifications(runs[run_id], recipient_ids, due_at)
        ]
    )


def _create(notifications: Collection[Notification]) -> None:
    """In id order, so that two workers with the same people wait for each other."""
    rows = [copy(notification) for notification in sorted(notifications, key=lambda n: n.id)]
    for row in rows:
        row.data = {}  # it is kept on the run
    if rows:
        names = _columns(Notification)
        query = f"{bulk.insert_sql(Notification, names)} ON CONFLICT DO NOTHING"
        sql.run_text(query, {"rows": bulk.json_rows(rows, names)})


def _columns(model: type[Model]) -> list[str]:
    return [field.attname for field in model._meta.fields]
