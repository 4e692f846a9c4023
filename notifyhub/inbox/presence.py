"""Who has a socket open. It is kept in PostgreSQL, so losing Redis makes nobody look offline."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta
from uuid import UUID

from django.db.models.functions import Now

from notifyhub.inbox.models import Connection, Gateway

SILENCE = timedelta(seconds=5)  # after which a gateway counts as dead
FORGET_AFTER = timedelta(hours=1)


def report(
    gateway_id: UUID, opened: Sequence[Connection] = (), closed: Sequence[UUID] = ()
) -> None:
    """Safe to repeat. Times are the database's, so hosts' clocks need not agree."""
    Gateway.objects.bulk_create(  # one statement, since two threads may make the first report
        [Gateway(id=gateway_id, seen_at=Now())],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["seen_at"],
    )
    Connection.objects.bulk_create(opened, ignore_conflicts=True)
    if closed:
        Connection.objects.filter(id__in=closed).delete()


def connected_apps(inbox_ids: Collection[int]) -> dict[int, set[str]]:
    """The apps connected to each inbox. An empty name means a token for all apps."""
    live = Connection.objects.filter(gateway__seen_at__gt=Now() - SILENCE)
    apps = defaultdict(set)
    for inbox_id, app in live.filter(inbox_id__in=inbox_ids).values_list("inbox_id", "app"):
        apps[inbox_id].add(app)
    return apps


def forget_dead_gateways() -> None:
    Gateway.objects.filter(seen_at__lt=Now() - FORGET_AFTER).delete()
