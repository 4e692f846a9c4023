"""The journal's readers find each event once, and say the same of it, wherever it is stored."""

from datetime import timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from notifyhub.delivery.log import partitions
from notifyhub.delivery.models import Delivery, Event, Notification
from notifyhub.delivery.queue.reopening import reopen
from notifyhub.monitoring import aggregation, rollups
from notifyhub.monitoring.models import Progress, Rollup
from notifyhub.monitoring.rollups import Name, Series
from notifyhub.warehouse import exporting, journal, totals
from notifyhub.warehouse.models import DailyTotal, Journal, JournalEntry
from tests.campaigns.desk import Desk
from tests.warehouse.conftest import lines


@pytest.fixture
def read_afresh(tmp_path_factory):
    """The export's lines, the daily totals and the metrics, from the journal's start."""

    def read_afresh():
        for model in (DailyTotal, Rollup, Progress):
            model.objects.all().delete()
        Journal.objects.update(counted=0, summed=None)
        folder = tmp_path_factory.mktemp("export")
        assert not exporting.export(folder).gap
        aggregation.sum_up(timezone.now())
        counters = rollups.totals(Name.ATTEMPTS, Name.RECEIPTS, Name.OUTCOMES, Name.ERRORS)
        daily = sorted(lines(folder, "daily-totals.jsonl.gz"), key=str)
        return lines(folder), daily, counters + rollups.totals(Name.LATENCY)

    return read_afresh


@pytest.fixture
def campaign(hub):
    desk = Desk(hub)
    desk.people(3)
    desk.people(1, email="")
    hub.sandbox.fail("apns", error="Unregistered")
    launched = [desk.launch(type=type) for type in ("letter", "news")]
    desk.work()
    assert not Delivery.objects.exists()
    return launched[0]


def execute(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall() if cursor.description else None


def move_to_legacy():
    """As an upgrade from 0.1.0 leaves what had settled."""
    for name in ("notification", "delivery", "event"):
        [[columns]] = execute(
            "SELECT string_agg(quote_ident(column_name), ', ') FROM information_schema.columns"
            f" WHERE table_name = 'legacy_{name}'"
        )
        execute(f"INSERT INTO legacy_{name} ({columns}) SELECT {columns} FROM queue_{name}")
    execute("TRUNCATE queue_notification, queue_delivery, queue_event")
    JournalEntry.objects.update(since=None)


def forget_all():
    journal.number_entries()
    journal.forget(list(JournalEntry.objects.values_list("position", flat=True)))
    return sum(JournalEntry.objects.values_list("size", flat=True))


@pytest.mark.parametrize("place", ["log", "legacy"])
def test_a_move_changes_nothing_that_is_read(hub, read_afresh, place):
    hub.send("order", hub.user(), "push", idempotency_key="implied")
    hub.send("offer", hub.user(phone=None))
    hub.post("order", hub.user(), "push", send_at=timezone.now() + timedelta(days=1))
    hub.hurry()
    hub.send("order", hub.user(), "email")
    hub.receipts(until=lambda: Event.objects.filter(status="delivered").exists())
    before, events = read_afresh(), Event.objects.count()
    assert len(before[0]) == events

    hub.archive() if place == "log" else move_to_legacy()

    assert not Event.objects.exists()
    assert read_afresh() == before
    assert forget_all() == events


def test_a_compact_record_reads_as_its_rows_would(hub, campaign, read_afresh):
    compact = read_afresh()
    assert len(compact[0]) == 8
    assert all(line["user_id"] and line["producer"] and line["type"] for line in compact[0])
    assert compact[2][Series(Name.ERRORS, "apns", "Unregistered")] == 1
    assert sum(n for series, n in compact[2].items() if series.name == Name.LATENCY) == 6

    with transaction.atomic():
        reopen(set(Delivery.history.values_list("notification", flat=True)))
    assert Notification.objects.count() == 8
    assert read_afresh() == compact

    JournalEntry.objects.update(sums=None)  # so that the rows are counted
    assert read_afresh() == compact
    hub.archive()
    assert read_afresh() == compact


def test_a_late_report_on_a_compact_record_is_counted_beside_it(hub, campaign, read_afresh):
    sent = Delivery.history.filter(channel="email", status="sent").first()
    with time_machine.travel(timezone.now() + timedelta(days=3)):
        with transaction.atomic():
            reopen([sent.notification_id])
        Event.objects.create(delivery=sent, at=timezone.now(), kind="receipt", result="opened")
        hub.send("order", hub.user(), "push")
        hub.archive()
        found, daily, _ = read_afresh()

    assert len(found) == len({line["id"] for line in found}) == 10
    counts = {t["outcome"]: t["count"] for t in daily if t["campaign_id"] == campaign["id"]}
    assert counts == {"sent": 3, "skipped": 1, "opened": 1}


def test_no_reader_opens_a_partition_from_before_its_events(hub, campaign, tmp_path):
    old = partitions.Span.around(timezone.now() - timedelta(days=40), 1)
    partitions.create(partitions.MESSAGES, [old])
    hub.send("order", hub.user(), "push")
    hub.archive()

    with transaction.atomic():
        totals.catch_up()
        aggregation.sum_up(timezone.now())
        assert exporting.export(tmp_path).events == 9
        held = execute("SELECT relation::regclass::text FROM pg_locks WHERE pid = pg_backend_pid()")

    opened = {name for (name,) in held}
    assert "log_delivery" in opened
    assert not opened & {old.of(table) for table in partitions.MESSAGES.tables}


def test_an_entry_is_kept_while_its_event_is_in_a_much_later_partition(hub, campaign):
    hub.post("order", hub.user(), "push", send_at=timezone.now() + timedelta(days=5))
    soon = timezone.now() + timedelta(days=2)
    with time_machine.travel(timezone.now() + timedelta(days=6)):
        hub.drain()
        hub.archive()
    assert forget_all() == 10

    execute(f"DELETE FROM log_delivery WHERE ended_at < '{soon}'")
    assert forget_all() == 2
    execute("TRUNCATE log_delivery, log_event")
    assert forget_all() == 0
