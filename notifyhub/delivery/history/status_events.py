"""Final statuses, for the producers that subscribe to them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from notifyhub.callbacks.outbox import StatusEvent, announce
from notifyhub.delivery import sql
from notifyhub.delivery.statuses import OPEN


class Move(NamedTuple):
    delivery_id: UUID
    status: str
    reason: str
    code: str = ""


def publish_final_statuses(moves: Sequence[Move], now: datetime) -> None:
    """Call this in the transaction that wrote the statuses.

    With no subscriber it costs one small query.
    """
    if final := [move for move in moves if move.status and move.status not in OPEN]:
        announce({f"delivery.{move.status}" for move in final}, lambda: _events(final, now), now)


def _events(moves: Sequence[Move], now: datetime) -> Iterator[StatusEvent]:
    rows = sql.run("describe", ids=sql.array(move.delivery_id for move in moves), now=now)
    described = {id: rest for id, *rest in rows}
    for move in moves:
        if found := described.get(move.delivery_id):
            notification_id, producer_id, data = found
            outcome = {
                "status": move.status,
                "reason": move.reason or None,
                "code": move.code or None,
            }
            yield StatusEvent(
                f"delivery.{move.status}", notification_id, data | outcome, producer_id
            )
