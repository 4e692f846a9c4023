import json
from datetime import timedelta
from random import getrandbits
from threading import Event as Signal
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.core.ids import first_id_at
from notifyhub.delivery.models import Delivery, Event, Notification
from notifyhub.delivery.operations import pauses
from notifyhub.monitoring import aggregation, backlogs, health, rollups, tasks
from notifyhub.monitoring.models import Progress, Rollup
from notifyhub.monitoring.rollups import Name, Series
from notifyhub.producers.keys import create_key
from notifyhub.warehouse.models import JournalEntry
from tests.campaigns.desk import Desk
from tests.monitoring.conftest import sum_up_all
from tests.support.hub import everywhere
from tests.support.races import at_once


def test_it_takes_a_key_and_answers_a_scraper_that_wants_plain_text(hub):
    def scrape(key):
        headers = {"Accept": "text/plain;version=0.0.4", "Authorization": f"Bearer {key}"}
        return hub.client.get("/metrics", headers=headers)

    assert scrape("wrong").status_code == 401
    assert scrape(create_key("shop", ["send"])).status_code == 403
    answer = scrape(create_key("prometheus", ["read"]))
    assert answer["Content-Type"].startswith("text/plain; version=0.0.4")


def test_each_event_is_counted_once_however_the_passes_fall(hub, metric, monkeypatch):
    monkeypatch.setattr(aggregation, "CHUNK", 2)
    hub.catalog(once=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    hub.sandbox.fail("apns", error="Unregistered")
    for _ in range(5):
        hub.send("once", hub.user(), "push")

    at_once(sum_up_all, sum_up_all, tasks.sum_up)
    sum_up_all()
    hub.send("offer", hub.user(phone=None))
    sum_up_all()

    assert metric("attempts_total") == Event.objects.filter(kind="attempt").count() == 7
    assert metric("attempts_total", channel="push", provider="apns", result="accepted") == 4
    assert metric("attempts_total", result="dead_address") == 1
    assert metric("provider_errors_total", provider="apns", code="ServiceUnavailable") == 1
    assert metric("provider_errors_total") == 2
    assert metric("outcomes_total", status="dead", reason="retries_exhausted") == 1
    assert metric("outcomes_total", status="skipped", reason="no_address") == 1
    assert metric("latency_seconds_count", priority="high") == 3
    assert metric("latency_seconds_count", priority="bulk") == 2
    assert metric("dead_letters") == 1


def receipt(delivery, made=None):
    """With an id and a time from `made`, as if it had waited since then to be committed."""
    made = made or timezone.now()
    id = UUID(int=first_id_at(made).int + getrandbits(64))
    said = {"kind": "receipt", "provider": "twilio", "result": "rejected"}
    Event.objects.create(id=id, at=made, delivery_id=delivery["id"], **said)


def test_an_event_that_commits_after_later_ones_were_counted_is_counted(hub, metric):
    delivery, written, counted = hub.send("order", hub.user(), "sms"), Signal(), Signal()

    def commit_late():
        with transaction.atomic():
            receipt(delivery, timezone.now() - timedelta(minutes=5))
            written.set()
            assert counted.wait(30)

    def count_meanwhile():
        assert written.wait(30)
        receipt(delivery)
        sum_up_all(later=timedelta(minutes=1))
        counted.set()

    at_once(commit_late, count_meanwhile)
    assert metric("receipts_total", report="rejected") == 1
    sum_up_all(later=timedelta(minutes=2))
    assert metric("receipts_total", report="rejected") == 2


def test_an_upgrade_goes_on_from_the_cursor_of_the_last_release(hub, metric, monkeypatch):
    monkeypatch.setattr(aggregation, "CHUNK", 1)
    delivery, now = hub.send("order", hub.user(), "sms"), timezone.now()
    cursor = now - timedelta(minutes=10)
    for minutes_ago in (9, 11, 8, 12):  # the journal's order is not that of the ids
        receipt(delivery, now - timedelta(minutes=minutes_ago))
    Progress.objects.create(id=1, next_event=first_id_at(cursor), at=cursor)
    rollups.add([(cursor, Series(Name.RECEIPTS, "twilio", "rejected"), 2)])

    sum_up_all()
    assert metric("receipts_total", report="rejected") == 4
    # A worker of that release counts only while this cursor is in the past.
    assert Progress.objects.get().next_event > first_id_at(now + timedelta(days=10_000))

    receipt(delivery, now - timedelta(minutes=13))
    sum_up_all()
    assert metric("receipts_total", report="rejected") == 5


def test_the_counters_say_how_far_behind_they_are_while_they_catch_up(hub, metric, monkeypatch):
    sum_up_all(later=-timedelta(hours=2))
    hub.send("order", hub.user())
    JournalEntry.objects.update(at=timezone.now() - timedelta(hours=1))
    receipt(hub.send("order", hub.user("other"), "sms"))

    with monkeypatch.context() as one_chunk:
        one_chunk.setattr(aggregation, "CHUNK", 1)
        one_chunk.setattr(aggregation, "WORK_FOR", 0)
        sum_up_all()
    assert 3600 <= metric("rollup_age_seconds") < 7200
    sum_up_all()
    assert metric("rollup_age_seconds") < 600


def test_latency_includes_a_wait_for_a_worker_and_not_one_that_was_asked_for(hub, metric):
    tomorrow = (timezone.now() + timedelta(days=1)).isoformat()
    hub.post("order", hub.user(), "push", send_at=tomorrow)
    hub.post("order", hub.user(), "push")
    Notification.objects.update(created_at=F("created_at") - timedelta(minutes=10))
    hub.hurry()  # its send time came ten seconds ago
    hub.drain()

    sum_up_all()

    buckets = [metric("latency_seconds_bucket", le=top) for top in ("5.0", "300.0", "900.0")]
    assert buckets == [0, 1, 2]
    assert 610 <= metric("latency_seconds_sum", priority="high") < 900


def test_a_flood_is_sampled_without_losing_count_or_the_few_urgent_ones(hub, metric, monkeypatch):
    monkeypatch.setattr(aggregation, "TIMED", 3)
    user = hub.user()
    for type in ["offer"] * 5 + ["alert"] + ["offer"] * 5:
        hub.post(type, user, "push")
    hub.drain()

    sum_up_all()

    assert metric("latency_seconds_count", priority="bulk") == 10
    assert metric("latency_seconds_count", priority="high") == 1

    monkeypatch.setattr(aggregation, "SORTED", 4)
    for _ in range(9):
        hub.post("offer", user, "push")
    hub.drain()
    sum_up_all()

    assert metric("latency_seconds_count", priority="bulk") == 19


def test_a_vendor_cannot_make_labels_without_end(hub, metric):
    delivery = hub.send("order", hub.user(), "sms")
    failure = {"delivery_id": delivery["id"], "kind": "receipt", "result": "rejected"}
    for batch in "ab":
        Event.objects.bulk_create(
            Event(at=timezone.now(), provider="twilio", code=f'"{batch}\n{n}', **failure)
            for n in range(100)
        )
        sum_up_all()

    assert len(rollups.totals(Name.ERRORS)) == aggregation.MOST_CODES + 1
    assert metric("provider_errors_total", code="other") == 200 - aggregation.MOST_CODES

    sum_up_all(later=timedelta(days=8))
    assert not rollups.totals(Name.ERRORS)
    assert not Rollup.objects.exclude(step=timedelta()).exists()
    assert metric("receipts_total", report="rejected") == 200


def test_queues_are_read_afresh_and_a_deep_one_is_counted_apart(hub, metric, monkeypatch):
    monkeypatch.setattr(backlogs, "AT_A_GLANCE", 2)
    user = hub.user()
    for type in ("order", "order", "alert"):
        hub.post(type, user, "push")
    hub.post("order", user, "sms", send_at=(timezone.now() + timedelta(hours=1)).isoformat())
    Delivery.objects.filter(lane=0).update(due_at=timezone.now() - timedelta(hours=1))
    pauses.pause("provider", "fcm", "sam")

    assert metric("queue_depth") == metric("queue_depth", queue="push.high") == 2
    assert metric("queue_age_seconds", queue="push.high") >= 3600
    assert metric("pauses", scope="provider") == 1
    sum_up_all()
    assert metric("queue_depth") == 3
    hub.drain()
    assert metric("queue_depth") == metric("queue_age_seconds") == 0


def test_the_dead_letter_plot_keeps_the_last_level_of_each_step(hub):
    hub.post("order", hub.user())
    Delivery.objects.update(status="dead")
    span = rollups.SPANS["1h"]
    now = span.start_of(timezone.now()) + span.step

    aggregation.sum_up(now)
    aggregation.sum_up(now + timedelta(seconds=10))
    aggregation.sum_up(now + span.step)
    Delivery.objects.update(status="skipped")
    aggregation.sum_up(now + span.step * 1.5)

    steps = rollups.history(span, now + span.step).values()
    assert [sums[Series(Name.DEAD_DEPTH)] for sums in steps][-3:] == [0, 3, 0]


def test_when_idle_it_writes_only_its_place(db):
    sum_up_all()

    with CaptureQueriesContext(connection) as made:
        sum_up_all(later=timedelta(milliseconds=5))

    writes = [q["sql"] for q in made if q["sql"].split()[0] in ("INSERT", "UPDATE")]
    assert [sql.split()[1] for sql in writes] == ['"monitoring_progress"']


def test_only_the_latest_campaigns_have_labels(hub, metric, monkeypatch):
    monkeypatch.setattr(health, "LATEST_CAMPAIGNS", 1)
    desk = Desk(hub)
    desk.people(4)
    for name in ("Old", 'New "one"'):
        desk.launch(name=name, type="letter")
        desk.work()
    link = json.loads(hub.sandbox.messages()[-1].raw)["headers"]["List-Unsubscribe"].strip("<>")
    hub.client.post(link, {"List-Unsubscribe": "One-Click"})

    assert metric("campaign_sent") == metric("campaign_sent", name='New "one"') == 4
    assert metric("campaign_unsubscribed", name='New "one"') == 1
