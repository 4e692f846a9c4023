"""Dead letters grouped by cause, so that one repair fixes a whole group."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import Case, OuterRef, QuerySet, Subquery, When

from notifyhub.delivery.history import lookups
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.statuses import Reason

LETTERS_READ = 5000  # the newest
MOST_GROUPS = 12
OF_A_TYPE = (Reason.RENDER_ERROR, Reason.INTERNAL_ERROR)  # grouped by type; others by provider


@dataclass(frozen=True, slots=True)
class Group:
    conditions: dict[str, str]
    count: int
    latest: Delivery
    within: Mapping[str, str]  # the list's filters and search, in which it was counted

    @property
    def query(self) -> str:
        return urlencode({**self.within, **self.conditions})

    @property
    def words(self) -> str:
        return lookups.cause_of(self.latest)


@dataclass(frozen=True, slots=True)
class Causes:
    groups: list[Group]  # the largest first
    read: int

    @property
    def partial(self) -> bool:
        return self.read == LETTERS_READ

    @property
    def others(self) -> int:
        return self.read - sum(group.count for group in self.groups)


def causes_of(letters: QuerySet[Delivery], within: Mapping[str, str]) -> Causes:
    types = Notification.objects.filter(id=OuterRef("notification_id")).values("type")
    culprit = Case(When(reason__in=OF_A_TYPE, then=Subquery(types)), default="provider")
    newest = letters.prefetch_related(None).order_by("-id")
    rows = list(newest.values_list("id", "reason", "channel", culprit)[:LETTERS_READ])
    largest = Counter(row[1:] for row in rows).most_common(MOST_GROUPS)
    latest = {row[1:]: row[0] for row in reversed(rows)}
    shown = lookups.with_causes(Delivery.objects.all()).in_bulk([latest[key] for key, _ in largest])
    groups = []
    for key, count in largest:
        names = ("reason", "channel", "type" if key[0] in OF_A_TYPE else "provider")
        conditions = dict(zip(names, key, strict=True))
        groups.append(Group(conditions, count, shown[latest[key]], within))
    return Causes(groups, len(rows))
