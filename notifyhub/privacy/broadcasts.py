"""Broadcasts in a person's export and erasure, and at the end of their retention."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet

from notifyhub.core.ids import EPOCH
from notifyhub.delivery.chunks import ids
from notifyhub.delivery.models import Broadcast, Run
from notifyhub.privacy import sql
from notifyhub.privacy.notes import naming, redact
from notifyhub.privacy.purge import UNSETTLED
from preferences.identity import Identity
from preferences.models import Recipient

TEXTS = ("idempotency_key", "list_name")


def caused_by(recipient: Recipient) -> list[dict[str, Any]]:
    """Without their data, which the producer wrote for others."""
    theirs = Broadcast.objects.filter(run__actor=recipient).order_by("id")
    shown = theirs.values("id", type=F("run__type"), created_at=F("run__started_at"))
    return [dict(each) for each in shown]


def broadcasts_naming(identity: Identity) -> Iterator[UUID]:
    runs = naming(Run.objects.exclude(broadcast=None), ["data", "collapse_key"], identity)
    rows = naming(Broadcast.objects.all(), TEXTS, identity)
    yield from sorted({*(run.broadcast_id for run in runs), *(row.pk for row in rows)})


def erase_from_broadcasts(identity: Identity) -> None:
    """Their data is erased with that of campaigns' runs."""
    redact(Broadcast.objects.all(), TEXTS, identity)


def empty(broadcast_ids: Collection[UUID], quiet_since: datetime) -> None:
    runs = Run.objects.filter(broadcast__in=broadcast_ids, emptied=False)
    _unused(runs, quiet_since).update(data={}, emptied=True)


def delete(broadcast_ids: Collection[UUID]) -> None:
    """Only after their last message, since a compact record cannot be read without its run."""
    spent = _unused(Run.objects.filter(broadcast__in=broadcast_ids), EPOCH)
    Broadcast.objects.filter(run__in=spent).delete()
    spent.only("id").delete()


def _unused(runs: QuerySet[Run], since: datetime) -> QuerySet[Run]:
    """Those with nobody left to reach, and no message that is unsettled or has changed since."""
    idle = runs.filter(broadcast__has_work=False).values_list("id", "first_id")
    rows = sql.rows({"id": id, "first": first, "last": ids.last_id(first)} for id, first in idle)
    found = sql.run("unused_runs", rows=rows, since=since, unsettled=list(UNSETTLED))
    return Run.objects.filter(id__in=[id for (id,) in found])
