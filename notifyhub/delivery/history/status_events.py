"""Final statuses, for the producers that subscribe to them."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from notifyhub.callbacks.outbox import StatusEvent, announce
from notifyhub.core.ids import time_of
from notifyhub.delivery import sql
from notifyhub.delivery.queue.change import Change, storable
from notifyhub.delivery.statuses import OPEN

NOT_FINAL = {"", *OPEN}


def publish_final_statuses(changes: Sequence[Change], now: datetime) -> None:
    """Call this in the transaction that wrote the statuses.

    With no subscriber it costs one small query.
    """
    if final := [change for change in changes if change.status not in NOT_FINAL]:
        types = {f"delivery.{status}" for status in {change.status for change in final}}
        announce(types, lambda: _events(final), now)


def _events(changes: Sequence[Change]) -> Iterator[StatusEvent]:
    ids = [change.delivery.id for change in changes]
    rows = sql.run("describe", ids=sql.array(ids), since=time_of(min(ids)))
    described = {id: rest for id, *rest in rows}
    for change in changes:
        if found := described.get(change.delivery.id):
            notification_id, producer_id, tenant_id, data = found
            outcome = {
                "status": change.status,
                "reason": change.reason or None,
                "code": storable(change.code, 100) or None,
            } | ({"tenant": tenant_id} if tenant_id else {})
            yield StatusEvent(
                f"delivery.{change.status}", notification_id, data | outcome, producer_id
            )
