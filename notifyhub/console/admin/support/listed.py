"""The rows of the console's list of notifications."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Q
from django.http import QueryDict

from notifyhub.delivery.history import search
from notifyhub.delivery.history.listing import Listing
from notifyhub.delivery.history.loading import load
from notifyhub.delivery.models import Notification

UNINDEXED = ("type", "tenant")
FILTERED = 50_000  # a filter on those alone reads only this many of the newest rows
DEEPEST = 50_000  # rows that paging reaches


@dataclass(frozen=True, slots=True)
class Listed:
    """What a paginator slices. The admin has checked the parameters by then."""

    parameters: QueryDict

    def __getitem__(self, page: slice) -> list[Notification]:
        if page.stop > DEEPEST or "\0" in self.parameters.get("type", ""):
            return []
        return load(self._listing().newest(page.stop)[page])

    def _listing(self) -> Listing:
        given = {name: str(value) for name, value in self.parameters.items()}
        return Listing(
            Q(**{name: given[name] for name in UNINDEXED if name in given}),
            people=[int(given["recipient"])] if "recipient" in given else None,
            digest=UUID(given["digest"]) if "digest" in given else None,
            broadcast=UUID(given["run__broadcast"]) if "run__broadcast" in given else None,
            among=search.search(given["q"]) if given.get("q") else None,
            oldest_row=_oldest_filtered() if filters_unaided(self.parameters) else None,
        )


def filters_unaided(parameters: QueryDict) -> bool:
    is_filtered = any(name in parameters for name in UNINDEXED)
    return is_filtered and not any(
        map(parameters.get, ("q", "recipient", "digest", "run__broadcast"))
    )


def _oldest_filtered() -> UUID | None:
    ids = Notification.history.order_by("-id").values_list("id", flat=True)
    return next(iter(ids[FILTERED - 1 : FILTERED]), None)
