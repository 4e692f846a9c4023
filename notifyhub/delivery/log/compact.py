"""The compact record: one row of the log for a campaign's message that needed only one step.

The row implies its event, and its run gives its notification.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime

from notifyhub.core.ids import time_of
from notifyhub.delivery import sql
from notifyhub.delivery.chunks import ids, tallies
from notifyhub.delivery.intake.submissions import DEVICE_CHANNELS
from notifyhub.delivery.log import partitions
from notifyhub.delivery.models import CapUse
from notifyhub.delivery.queue.change import Change
from notifyhub.delivery.queue.transitions import LONGEST_DETAIL, storable
from notifyhub.delivery.statuses import Status
from notifyhub.providers.outcomes import Result
from notifyhub.providers.receipts import Report


def write(changes: Sequence[Change], now: datetime) -> None:
    """Store the final outcomes of deliveries that were made from chunks."""
    groups = defaultdict(list)
    for change in changes:
        groups[change.delivery.plan, change.delivery.started_at].append(change)
    for group in groups.values():
        _write(group, now)
    if unsent := [c.delivery.id for c in changes if c.status == Status.FAILED]:
        CapUse.objects.filter(delivery__in=unsent).delete()


def _write(changes: Sequence[Change], now: datetime) -> None:
    common = changes[0].delivery
    assert common.run_id
    ended_at = max(now, time_of(common.id))
    partitions.cover(partitions.MESSAGES, [ended_at])
    sql.run_prepared(
        "write_compact",
        rows=sql.rows(map(_row, changes)),
        run=common.run_id,
        channel=common.channel,
        region=common.region,
        due_at=common.due_at,
        expires_at=common.expires_at,
        started_at=common.started_at,
        now=now,
        ended_at=ended_at,
    )
    counts = Counter(change.status for change in changes)
    counts[Status.QUEUED] = -len(changes)
    if common.channel not in DEVICE_CHANNELS:  # an address that is refused at once has bounced
        counts[Report.BOUNCED] = sum(change.result == Result.DEAD_ADDRESS for change in changes)
    tallies.add(common.run_id, common.channel, counts)


def _row(change: Change) -> dict[str, object]:
    delivery = change.delivery
    row = {
        "id": delivery.id,
        "recipient_id": ids.recipient_of(delivery.id),
        "address": delivery.address,
        "status": change.status,
    }
    if change.result:
        row["result"], row["provider"] = change.result, change.provider
        row["version_id"], row["locale"] = delivery.template_version_id, delivery.locale
        row["message_id"] = storable(change.message_id)
    if change.reason or change.code or change.detail:
        row["reason"], row["code"] = change.reason, storable(change.code, 100)
        row["detail"] = storable(change.detail, LONGEST_DETAIL)
    return row
