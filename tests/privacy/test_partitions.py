"""Retention makes the log's partitions ahead of time, and drops them whole where it can."""

from contextlib import closing
from datetime import timedelta

import psycopg2
import pytest
from django.db import connection, transaction
from django.utils import timezone

from notifyhub.delivery.log import partitions
from notifyhub.delivery.log.partitions import CONTENT, KEYS, MESSAGES, WIDE, Span
from notifyhub.delivery.models import Delivery, Event, Notification, SearchTerm
from notifyhub.delivery.queue.reopening import reopen
from notifyhub.privacy import retention
from notifyhub.privacy.log_retention import LEGACY
from notifyhub.privacy.models import ScanCursor
from tests.campaigns.desk import Desk
from tests.privacy.conftest import move_to, traces
from tests.privacy.test_retention import after, data_of, retain
from tests.support.dumps import database_url
from tests.support.hub import everywhere


def drop(days):
    return retention.drop_expired(timezone.now() + timedelta(days=days))


def size_of(table):
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_relation_size(%s)", [table])
        return cursor.fetchone()[0]


@pytest.fixture
def logged(hub):
    drop(0)  # an earlier test may have left the legacy tables empty pages to give back
    order = hub.post("order", hub.user(), "sms", data={"text": "quokka"})
    hub.drain()
    move_to("log", hub)
    return order


def test_content_then_messages_then_keys_go_whole(logged):
    [day], [keys] = partitions.spans(MESSAGES), partitions.spans(KEYS)
    content, log = timedelta(days=30), timedelta(days=90)

    assert retention.drop_expired(day.end + content - timedelta(seconds=1)) == []
    assert retention.drop_expired(day.end + content) == [day.of("log_content")]
    assert (data_of(logged), traces()) == ({}, set())
    assert retention.drop_expired(day.end + log - timedelta(seconds=1)) == []
    assert retention.drop_expired(keys.end + log) == [
        *map(day.of, MESSAGES.tables),
        keys.of("log_key"),
    ]
    assert not Notification.history.exists()


def test_content_is_kept_no_longer_than_the_log(logged, monkeypatch):
    monkeypatch.setenv("NOTIFYHUB_KEEP_CONTENT", "forever")
    retain(89)
    assert data_of(logged) == {"text": "quokka"}
    retain(91)
    assert traces() == set()


@pytest.mark.parametrize("is_seen_first", [True, False])
def test_a_reader_puts_off_the_drop_and_nobody_is_left_waiting(
    hub, logged, monkeypatch, is_seen_first
):
    monkeypatch.setattr(partitions, "REST", 0)
    age = "'0'" if is_seen_first else "'1 hour'"
    monkeypatch.setattr(
        partitions, "LONG_HOLDER", partitions.LONG_HOLDER.replace("'1 second'", age)
    )
    if is_seen_first:  # so a drop that asked for its lock would never come back
        monkeypatch.setattr(partitions, "LOCK_WAIT", timedelta())
    with closing(psycopg2.connect(database_url())) as reader:
        reader.cursor().execute("SELECT count(*) FROM log_event")
        assert [name for name in drop(200) if not name.startswith("log_content")] == []
        assert hub.standing(logged) == [("sent", None)]
        reader.rollback()

    assert len(drop(200)) == 4
    assert not Delivery.history.exists()


@pytest.mark.parametrize(("period", "days"), [("90d", 1), ("365d", 4), ("forever", WIDE)])
def test_partitions_are_made_ahead_and_wider_for_a_long_period(hub, monkeypatch, period, days):
    monkeypatch.setenv("NOTIFYHUB_KEEP_LOG", period)
    retain(0)
    made = {group: partitions.spans(group) for group in (MESSAGES, CONTENT, KEYS)}
    assert [{span.days for span in spans} for spans in made.values()] == [{days}, {1}, {WIDE}]

    with after(2):
        hub.send("order", hub.user(), "sms")
        move_to("log", hub)
    assert not Notification.objects.exists()
    assert {group: partitions.spans(group) for group in made} == made


def test_wider_partitions_fit_round_those_that_exist(db):
    start = Span.around(timezone.now(), WIDE).start
    partitions.cover(MESSAGES, [start])
    partitions.make_ahead(MESSAGES, start + timedelta(days=1), kept_for=None)
    assert [span.days for span in partitions.spans(MESSAGES)] == [1, 1, 2, 4]


def test_a_partition_that_is_too_wide_for_its_period_is_emptied_row_by_row(hub, monkeypatch):
    monkeypatch.setenv("NOTIFYHUB_KEEP_CONTENT", "2d")
    monkeypatch.setenv("NOTIFYHUB_KEEP_LOG", "7d")
    desk, wide = Desk(hub), Span.around(timezone.now() + timedelta(days=WIDE), WIDE)
    first_day = (wide.start - timezone.now()) / timedelta(days=1) + 0.5
    for group in (MESSAGES, CONTENT):
        partitions.create(group, [wide])
    desk.people(2)
    with after(first_day):
        desk.launch()
        desk.work()
        hub.sandbox.fail("sendgrid", status=503)
        old = hub.post("order", hub.user(), "email", data={"text": "quokka"})
        hub.drain()
        hub.hurry()
        hub.drain()
        move_to("log", hub)
    with after(first_day + 2):
        new = hub.post("order", hub.user(), "sms")
        hub.drain()
        move_to("log", hub)
    retain(first_day + 2.5)
    assert [data_of(old), data_of(new), traces()] == [{}, {"text": "hi"}, set()]
    assert Delivery.history.count() == 4

    retain(first_day + 7.5)
    [left] = Delivery.history.all()
    assert str(left.notification_id) == str(Notification.history.get().id) == new["id"]
    assert {event.delivery_id for event in Event.history.all()} == {left.id}

    retain(first_day + WIDE + 7)
    assert wide not in partitions.spans(MESSAGES) + partitions.spans(CONTENT)
    assert not ScanCursor.objects.filter(name__startswith="log_").exists()


def test_search_terms_follow_the_content_of_the_day_on_which_their_message_ended(hub):
    hub.catalog(shipped=everywhere("orders", channels=["sms"], searchable="text"))
    hub.send("shipped", hub.user())
    late = hub.post("shipped", hub.user(), send_at=timezone.now() + timedelta(days=10))
    with after(10.01):
        hub.drain()
        move_to("log", hub)

    retain(32)
    assert [str(term.notification_id) for term in SearchTerm.objects.all()] == [late["id"]]
    retain(42)
    assert not SearchTerm.objects.exists()


def test_a_message_that_is_reopened_without_its_content_stays_without(hub, logged):
    drop(31)
    with transaction.atomic():
        reopen([Notification.history.get().id])
    move_to("log", hub)

    assert partitions.spans(CONTENT) == []
    assert list(Notification.history.values_list("data", "secrets")) == [({}, {})]
    assert Delivery.history.get().content == {}


def test_the_legacy_tables_give_their_disk_back_once_all_has_expired(hub, logged):
    move_to("legacy", hub)
    assert not {*LEGACY} & {*drop(89)}
    assert all(map(size_of, LEGACY))

    assert {*LEGACY} <= {*drop(91)}
    assert not any(map(size_of, LEGACY))
    assert not {*LEGACY} & {*drop(91)}
