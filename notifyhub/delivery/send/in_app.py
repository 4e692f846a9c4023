"""The `in_app` channel. Its provider is our own database, so an attempt is one transaction:
the message is stored and its delivery is `sent` together, or neither happens."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from notifyhub.delivery.intake.submissions import INBOX
from notifyhub.delivery.models import Delivery, EventKind
from notifyhub.delivery.queue import leases
from notifyhub.delivery.queue.transitions import Change, write
from notifyhub.delivery.receipts.store import store_receipts
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.send.prepare import Attempt
from notifyhub.delivery.statuses import Status
from notifyhub.inbox import presence, reading, writing
from notifyhub.inbox.models import Message, RunBatch
from notifyhub.inbox.owners import Owner, open_inboxes
from notifyhub.providers.outcomes import Result
from notifyhub.providers.receipts import Receipt, Report
from preferences.models import Channel

CHUNK = 1000


@transaction.atomic
def send(attempts: Sequence[Attempt], now: datetime) -> None:
    started = leases.start([attempt.row for attempt in attempts], now)
    going = [attempt for attempt in attempts if attempt.row["id"] in started]
    if not going:
        return
    inbox_ids = _inbox_ids([attempt.job for attempt in going])
    _note_offline({job: id for job, id in inbox_ids.items() if job.delivery.step is not None})
    changes = [_stored(attempt) for attempt in going]
    for change in changes:
        change.share_id_if_first()
    write(changes, now)
    going.sort(key=lambda attempt: attempt.job.notification.id)
    writing.store([_message(attempt, inbox_ids[attempt.job], now) for attempt in going])
    _note_runs([attempt.job.delivery for attempt in going])


def acknowledge(claims: Sequence[tuple[reading.Reader, UUID]]) -> None:
    """Record that apps have shown these messages. Messages that a reader cannot see are ignored."""
    found = Message.objects.filter(id__in=[id for _, id in claims])
    places = {row[0]: row[1:] for row in found.values_list("id", "inbox_id", "apps")}

    def is_theirs(reader: reading.Reader, id: UUID) -> bool:
        inbox_id, apps = places.get(id, (None, []))
        return inbox_id == reader.inbox_id and (not (apps and reader.app) or reader.app in apps)

    _confirm([id for reader, id in claims if is_theirs(reader, id)], Report.DELIVERED)


def mark(reader: reading.Reader, how: writing.Mark, message_id: UUID | None = None) -> None:
    """Mark one message, or all that are not archived. Marking also confirms delivery."""
    now = timezone.now()
    messages = reading.visible(reader, now)
    chosen = messages.filter(id=message_id) if message_id else messages.filter(archived_at=None)
    changed = writing.mark(reader.inbox_id, chosen, how, now)
    report = Report.OPENED if how == writing.Mark.READ else Report.DELIVERED
    _confirm([message_id] if message_id else changed, report)


def _confirm(ids: Sequence[UUID], report: Report) -> None:
    for start in range(0, len(ids), CHUNK):
        receipts = [
            Receipt(report=report, key=report, delivery_id=id) for id in ids[start : start + CHUNK]
        ]
        store_receipts(None, receipts, Channel.IN_APP)


def _inbox_ids(jobs: Sequence[Job]) -> dict[Job, int]:
    people = {job: job.notification.recipient_id or 0 for job in jobs}
    ids = open_inboxes([(people[job], job.tenant) for job in jobs])
    return {job: ids[Owner(people[job], job.notification.tenant_id)] for job in jobs}


def _note_offline(inbox_ids: Mapping[Job, int]) -> None:
    """Flag deliveries that no open socket would show, so that their fallback chains go on."""
    if not inbox_ids:
        return
    connected = presence.connected_apps(set(inbox_ids.values()))
    for job, inbox_id in inbox_ids.items():
        apps = connected[inbox_id]
        job.delivery.offline = not (apps & {"", *job.type.apps} if job.type.apps else apps)
    offline = [job.delivery.id for job in inbox_ids if job.delivery.offline]
    Delivery.objects.filter(id__in=offline).update(offline=True)


def _note_runs(deliveries: Sequence[Delivery]) -> None:
    by_run = defaultdict(list)
    for delivery in deliveries:
        if delivery.run_id and delivery.is_paced:
            by_run[delivery.run_id].append(delivery.id)
    RunBatch.objects.bulk_create(RunBatch(run_id=id, message_ids=by_run[id]) for id in by_run)


def _stored(attempt: Attempt) -> Change:
    job = attempt.job
    return Change(
        job.delivery,
        Status.SENT,
        detail=f"The user is offline. {job.note}".strip() if job.delivery.offline else job.note,
        kind=EventKind.ATTEMPT,
        provider=INBOX,
        result=Result.ACCEPTED,
    )


def _message(attempt: Attempt, inbox_id: int, now: datetime) -> Message:
    job, notification = attempt.job, attempt.job.notification
    assert notification.recipient_id
    return Message(
        id=job.delivery.id,
        inbox_id=inbox_id,
        notification_id=notification.id,
        type=notification.type,
        apps=list(job.type.apps),
        content=attempt.content,
        sensitive=bool(notification.secrets),
        collapse_key=notification.collapse_key,
        collapse_scope=notification.collapse_scope,
        occurred_at=notification.occurred_at,
        created_at=now,
        expires_at=notification.stale_at,
    )
