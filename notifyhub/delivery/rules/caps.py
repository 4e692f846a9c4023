"""Frequency caps: at most so many notifications to one person in any rolling window."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from notifyhub.catalog.snapshot import Cap, Catalog
from notifyhub.core.durations import format_duration
from notifyhub.delivery import sql
from notifyhub.delivery.rules import recipient_locks
from notifyhub.delivery.rules.decisions import Decision, skip
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.statuses import Reason


class Use(NamedTuple):
    notification_id: UUID
    type: str
    channel: str
    at: datetime


def enforce(jobs: Sequence[Job], *, dry_run: bool) -> dict[Job, Decision]:
    capped = {}
    for job in jobs:
        caps = [c for c in job.catalog.caps if _covers(c, job.catalog, job.type.key, job.channel)]
        if caps and job.recipient:
            capped[job] = caps
    if not capped:
        return {}
    if dry_run:
        return _count(capped)
    with recipient_locks.locked(capped) as decisions:
        if ours := {job: caps for job, caps in capped.items() if job not in decisions}:
            decisions |= _count(ours)
        places = (_place(job) for job in capped if job not in decisions)
        sql.run("reserve_caps", rows=sql.rows(places), now=jobs[0].now)
    return decisions


def _count(capped: Mapping[Job, Sequence[Cap]]) -> dict[Job, Decision]:
    since = min(job.now - cap.per for job, caps in capped.items() for cap in caps)
    uses: dict[int | None, list[Use]] = defaultdict(list)
    recipients = sql.array({job.notification.recipient_id for job in capped} - {None})
    for recipient_id, *use in sql.run("cap_uses", recipients=recipients, since=since):
        uses[recipient_id].append(Use(*use))
    decisions = {}
    for job, caps in capped.items():
        taken = uses[job.notification.recipient_id]
        if full := next((cap for cap in caps if _is_full(cap, taken, job)), None):
            detail = f"The limit is {full.limit} per {format_duration(full.per)}."
            decisions[job] = skip(Reason.FREQUENCY_CAP, detail)
        else:
            taken.append(Use(job.notification.id, job.type.key, job.channel, job.now))
    return decisions


def _is_full(cap: Cap, uses: Sequence[Use], job: Job) -> bool:
    """Caps count notifications, so a job's other devices and earlier attempts do not count."""
    others = {
        use.notification_id
        for use in uses
        if use.notification_id != job.notification.id
        and use.at > job.now - cap.per
        and _covers(cap, job.catalog, use.type, use.channel)
    }
    return len(others) >= cap.limit


def _covers(cap: Cap, catalog: Catalog, type_key: str, channel: str) -> bool:
    message_type = catalog.types.get(type_key)
    return (
        message_type is not None
        and cap.channel in (None, channel)
        and cap.type in (None, type_key)
        and cap.category in (None, message_type.category.key)
        and cap.kind in (None, message_type.category.kind)
    )


def _place(job: Job) -> dict[str, object]:
    return {
        "delivery_id": job.delivery.id.hex,
        "notification_id": job.notification.id.hex,
        "recipient_id": job.notification.recipient_id,
        "type": job.type.key,
        "channel": job.channel,
    }
