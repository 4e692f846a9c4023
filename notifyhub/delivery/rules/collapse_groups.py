"""A collapse group is one person's notifications with one collapse key and scope.

It knows which of them were sent, for cooldowns, and which is the newest.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

from notifyhub.catalog.snapshot import Catalog
from notifyhub.delivery import sql
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.statuses import ARRIVED, OPEN, WAITING, Reason, Status
from preferences.models import Kind

# Well over a lease: nothing older than a message that went this long ago can still be in flight.
SETTLED_AFTER = timedelta(minutes=2)

Key = tuple[int, str, str]  # a person, a collapse key and its scope


@dataclass(slots=True)
class Item:
    """A notification, as much of it as its group needs."""

    id: UUID
    type: str
    occurred_at: datetime
    cleared_at: datetime | None
    digest_id: UUID | None
    deliveries: list[Delivery] = field(default_factory=list)

    @property
    def rank(self) -> tuple[datetime, UUID]:
        return self.occurred_at, self.id

    @property
    def may_have_left(self) -> bool:
        return any(
            delivery.status in (*OPEN, *ARRIVED) or delivery.reason == Reason.OUTCOME_UNKNOWN
            for delivery in self.deliveries
        )

    def ended_as(self, reason: Reason) -> bool:
        return any(delivery.reason == reason for delivery in self.deliveries)


class CollapseGroup:
    def __init__(self, key: str, items: Iterable[Item], catalog: Catalog, now: datetime) -> None:
        self.items = {item.id: item for item in items}
        self._catalog = catalog
        sent = [(i.cleared_at, i) for i in self.items.values() if i.cleared_at and i.may_have_left]
        self._last_sent = {i.type: (at, i.id) for at, i in sorted(sent, key=lambda pair: pair[0])}
        eligible = [item for item in self.items.values() if key and self._can_replace(item, now)]
        self.newest = max(eligible, key=lambda item: item.rank, default=None)
        self.older = [i for i in self.items.values() if self.is_superseded(i)]

    def is_superseded(self, item: Item) -> bool:
        if self.newest is None or item.rank >= self.newest.rank:
            return False
        # A newer notification that is not yet cleared may still be skipped or held, so it replaces
        # a critical one only if it is critical too.
        newest_counts = self.newest.cleared_at or self._is_critical(self.newest)
        return bool(newest_counts or not self._is_critical(item))

    def repeats(self, item: Item, at: datetime) -> UUID | None:
        """The notification whose cooldown would cover `item` at the time `at`, if any."""
        message_type = self._catalog.types.get(item.type)
        if item.cleared_at or item.type not in self._last_sent or not message_type:
            return None
        sent_at, sent_id = self._last_sent[item.type]
        if item.digest_id and item.digest_id == self.items[sent_id].digest_id:
            return None  # a digest is one message, whichever of its events carry it
        return sent_id if message_type.cooldown and at < sent_at + message_type.cooldown else None

    def clear(self, item: Item, now: datetime) -> None:
        item.cleared_at = now
        self._last_sent[item.type] = now, item.id

    def older_with(self, *statuses: Status) -> list[tuple[Item, Delivery]]:
        return [(i, d) for i in self.older for d in i.deliveries if d.status in statuses]

    def _is_critical(self, item: Item) -> bool:
        message_type = self._catalog.types.get(item.type)
        return bool(message_type and message_type.category.kind == Kind.CRITICAL)

    def _can_replace(self, item: Item, now: datetime) -> bool:
        """Whether `item` can replace older ones. A repeat in a cooldown or a stopped one cannot."""
        if item.cleared_at:
            return True
        stopped = item.deliveries and not (item.may_have_left or item.ended_as(Reason.EXPIRED))
        if stopped or item.ended_as(Reason.COOLDOWN):
            return False
        due_at = min((d.due_at for d in item.deliveries if d.status in WAITING), default=now)
        in_flight = any(delivery.status == Status.SENDING for delivery in item.deliveries)
        return not self.repeats(item, now if in_flight else max(now, due_at))


def key_of(notification: Notification) -> Key:
    assert notification.recipient_id
    return notification.recipient_id, notification.collapse_key, notification.collapse_scope


def load(
    notifications: Collection[Notification], catalog: Catalog, now: datetime
) -> dict[Key, CollapseGroup]:
    """The groups of these notifications, which need not be stored, in two queries."""
    items: dict[Key, dict[UUID, Item]] = {key_of(each): {} for each in notifications}
    for each in notifications:
        items[key_of(each)][each.id] = Item(
            each.id, each.type, each.occurred_at, each.cleared_at, each.digest_id
        )
    cooldowns = (message_type.cooldown or timedelta() for message_type in catalog.types.values())
    since = now - max(cooldowns, default=timedelta())
    # What ended earlier can neither replace one of these nor hold its cooldown over it.
    ended_since = min(since, *(each.occurred_at for each in notifications))
    rows = sql.run(
        "collapse_groups",
        recipients=[person for person, _, _ in items],
        keys=[key for _, key, _ in items],
        scopes=[scope for _, _, scope in items],
        settled=now - SETTLED_AFTER,
        since=since,
        ended_since=ended_since,
    )
    for person, key, scope, id, *rest in rows:
        items[person, key, scope][id] = Item(id, *rest)
    by_id = {id: item for group in items.values() for id, item in group.items()}
    deliveries = Delivery.history.since(ended_since).filter(notification__in=by_id)
    for delivery in deliveries.only("notification", "channel", "status", "reason", "due_at"):
        by_id[delivery.notification_id].deliveries.append(delivery)
    return {
        key: CollapseGroup(key[1], group.values(), catalog, now) for key, group in items.items()
    }
