"""Days of the log, made up in SQL. Two in three deliveries are compact records of pushes.

The others are emails with a notification, a key and a vendor's id, and half have a receipt.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from uuid import UUID

from django.utils import timezone

from benchmarks import launching, messages
from benchmarks.filling import drop_indexes, execute, in_pairs
from notifyhub.campaigns.models import Campaign, CampaignStatus, Expansion
from notifyhub.delivery.chunks import ids
from notifyhub.delivery.log import partitions
from notifyhub.delivery.log.partitions import Span
from notifyhub.delivery.models import Run
from preferences.models import Recipient

BUSIEST = 500  # one email in so many is user 0's
CONTENT_DAYS = 7

Columns = Mapping[str, object]  # the SQL of each

SENT: Columns = {
    **dict.fromkeys(("ended_at", "due_at", "updated_at", "started_at"), "at"),
    **dict.fromkeys(("lease", "attempts", "lane"), 1),
    **dict.fromkeys(("cancelled", "has_content"), False),
    **dict.fromkeys(("region", "reason"), "''"),
    "locale": "'en'",
}


@dataclass(frozen=True)
class Day:
    span: Span
    length: timedelta  # today's is not over
    pushes: int
    emails: int
    campaign: Campaign
    first_user: int  # the id of user 0
    users: int


def fill(count: int, days_ago: Sequence[int]) -> None:
    """So many deliveries, shared equally among these days. Nothing may be sending meanwhile."""
    now, each = timezone.now(), count // len(days_ago)
    campaign = launching.draft("offer")
    Campaign.objects.filter(pk=campaign.pk).update(status=CampaignStatus.FINISHED)
    people = Recipient.objects.earliest("id").pk, Recipient.objects.count()
    spans = [Span.around(now - timedelta(days=ago), 1) for ago in days_ago]
    days = [
        Day(span, min(span.end, now) - span.start, each - each // 3, each // 3, campaign, *people)
        for span in spans
    ]
    for group in (partitions.MESSAGES, partitions.KEYS):
        partitions.cover(group, [span.start for span in spans])
    partitions.cover(partitions.CONTENT, [day.span.start for day in days if _has_content(day)])
    loads = [partial(_load, *load) for day in days for load in _loads(day)]
    for wide in partitions.spans(partitions.KEYS):
        keys = [_keys(day) for day in days if wide.overlaps(day.span)]
        loads.insert(0, partial(_load, "log_key", wide, keys))
    in_pairs(lambda load: load(), loads)
    in_pairs(execute, [f"ANALYZE {table}" for table in partitions.MESSAGES.tables])
    execute("CHECKPOINT")


def _load(table: str, span: Span, parts: Sequence[tuple[Columns, str]]) -> None:
    partition = span.of(table)
    execute(f"ALTER TABLE {table} DETACH PARTITION {partition}")
    if span.end < timezone.now():  # it will only be read, and this saves writing it twice
        execute(f"ALTER TABLE {partition} SET UNLOGGED")
    indexes = drop_indexes(partition)
    for columns, source in parts:
        values = ", ".join(map(str, columns.values()))
        execute(f"INSERT INTO {partition} ({', '.join(columns)}) SELECT {values} FROM {source}")
    for statement in (f"VACUUM {partition}", *indexes):
        execute(statement)
    bounds = f"FROM ('{span.start}') TO ('{span.end}')"
    execute(f"ALTER TABLE {table} ATTACH PARTITION {partition} FOR VALUES {bounds}")


def _loads(day: Day) -> list[tuple[str, Span, list[tuple[Columns, str]]]]:
    parts = {
        "log_delivery": [*_pushes(day), (_email(), _emails(day))],
        "log_notification": [(_notification(day), _emails(day))],
        "log_event": [(event, f"{_emails(day)} WHERE n % 2 = 0") for event in _events()],
    }
    if _has_content(day):
        data = {"ended_at": "at", "id": _id(0), "value": "jsonb_build_object('number', n)"}
        parts["log_content"] = [(data, _emails(day))]
    return [(table, day.span, rows) for table, rows in parts.items()]


def _has_content(day: Day) -> bool:
    return timezone.now() - day.span.start < timedelta(days=CONTENT_DAYS)


def _pushes(day: Day) -> list[tuple[Columns, str]]:
    """As many runs as it takes, since each reaches a user once. Days begin at different users."""
    parts: list[tuple[Columns, str]] = []
    for first in range(0, day.pushes, day.users):
        size = min(day.users, day.pushes - first)
        run = _run(day, day.span.start + day.length * first / day.pushes, len(parts))
        start, shift = run.first_id.hex[:19], day.span.first_day.toordinal() * size
        source = f"""(
            SELECT person, '{start}' || lpad(to_hex(person), 10, '0') AS hex,
                '{run.started_at}'::timestamptz + n * {_apart(day, day.pushes)} AS at
            FROM (SELECT generate_series(0::bigint, {size - 1}) AS n) AS numbers,
                LATERAL (SELECT {day.first_user} + (n + {shift}) % {day.users} AS person) AS who
            OFFSET 0
        ) AS pushes"""
        own = {
            "id": "(hex || '100')::uuid",
            "notification_id": "(hex || '000')::uuid",
            "run_id": run.pk,
            "recipient_id": "person",
            "address": "lpad(hex, 64, '0')",  # as long as a token
            "due_at": f"'{run.started_at}'",
        }
        texts = _quoted(channel="push", status="sent", provider="apns", result="accepted")
        parts.append(({**SENT, **own, **texts, "urgent": False, "implies_event": True}, source))
    return parts


def _run(day: Day, at: datetime, number: int) -> Run:
    bits = int(at.timestamp() * 1000) << 80 | 8 << ids.VERSION_SHIFT | 2 << 62
    run = Run.objects.create(
        campaign_id=day.campaign.pk,
        occurrence=at,
        type="offer",
        data=messages.DATA,
        started_at=at,
        finished_at=day.span.start + day.length,
        first_id=UUID(int=bits | number % 1024 << ids.SERIAL_BITS),
        producer_id=day.campaign.producer_id,
        channels=["push"],
    )
    Expansion.objects.create(run=run, audience=day.campaign.audience, regions=[], last_id=0)
    return run


def _emails(day: Day) -> str:
    """Each has a unique number `n`, a time `at`, a user `who`, and its id's `hex`."""
    first = day.span.first_day.toordinal() % 1000 * day.emails
    milliseconds = int(day.span.start.timestamp() * 1000)
    apart = _microseconds_apart(day, day.emails)
    return f"""(
        SELECT i + {first} AS n,
            CASE WHEN i % {BUSIEST} = 0 THEN 0 ELSE (i + {first}) * 7919 % {day.users} END AS who,
            '{day.span.start}'::timestamptz + i * {_apart(day, day.emails)} AS at,
            lpad(to_hex({milliseconds} + i * {apart} / 1000), 12, '0') || '70008'
                || lpad(to_hex(i), 14, '0') AS hex
        FROM (SELECT generate_series(0::bigint, {day.emails - 1}) AS i) AS numbers OFFSET 0
    ) AS emails"""


def _notification(day: Day) -> Columns:
    return {
        **dict.fromkeys(("ended_at", "occurred_at", "created_at"), "at"),
        **dict.fromkeys(("for_tester", "secrets_erased"), False),
        **_quoted(type="order", locale="", collapse_key="", collapse_scope="", traceparent=""),
        "id": _id(0),
        "producer_id": day.campaign.producer_id,
        "recipient_id": f"{day.first_user} + who",
        "idempotency_key": "'old-' || n",
        "key_hash": _key_hash(),
        "fingerprint": _id(0),
        "has_data": _has_content(day),
    }


def _keys(day: Day) -> tuple[Columns, str]:
    return {"ended_at": "at", "key_hash": _key_hash(), "notification_id": _id(0)}, _emails(day)


def _email() -> Columns:
    return {
        **SENT,
        **_quoted(channel="email", provider="sendgrid"),
        "id": _id(1),
        "notification_id": _id(0),
        "urgent": True,
        "address": "'user' || who || '@example.com'",
        "message_id": "'old-vendor-' || n",
        "status": "CASE WHEN n % 2 = 0 THEN 'delivered' ELSE 'sent' END",
        "implies_event": "n % 2 = 1",
        "result": "CASE WHEN n % 2 = 1 THEN 'accepted' END",
    }


def _events() -> list[Columns]:
    shared = {
        **_quoted(reason="", paused_by="", provider="sendgrid", code="", detail=""),
        "ended_at": "at",
        "at": "at",
        "delivery_id": _id(1),
        "message_id": "'old-vendor-' || n",
    }
    attempt = _quoted(kind="attempt", status="sent", result="accepted", receipt_key="")
    receipt = _quoted(kind="receipt", status="delivered", result="delivered")
    return [
        {**shared, **attempt, "id": _id(1)},
        {**shared, **receipt, "id": _id(2), "receipt_key": "'event-' || n"},
    ]


def _id(last_digit: int) -> str:
    return f"(hex || '{last_digit}')::uuid"


def _key_hash() -> str:
    return "left(encode(sha256(('old-' || n)::bytea), 'hex'), 32)::uuid"


def _apart(day: Day, count: int) -> str:
    return f"interval '{_microseconds_apart(day, count)} microseconds'"


def _microseconds_apart(day: Day, count: int) -> int:
    return day.length // timedelta(microseconds=1) // count


def _quoted(**texts: str) -> Columns:
    return {name: f"'{text}'" for name, text in texts.items()}
