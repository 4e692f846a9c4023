"""Work that version 0.1.0 left halfway goes on after the upgrade. See make_halfway.py."""

import json
from collections import Counter
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.core.management import call_command
from django.db.models import Sum

from notifyhub.campaigns.models import Pacer
from notifyhub.catalog.current import forget
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.receipts.store import store_receipts
from notifyhub.privacy import erasure
from notifyhub.privacy.models import Erasure
from notifyhub.providers.receipts import Receipt, Report
from notifyhub.providers.routing import provider_named
from notifyhub.warehouse import totals
from notifyhub.warehouse.models import DailyTotal
from preferences.models import Device
from tests.campaigns.desk import Desk
from tests.compatibility.saved import HALFWAY, SECRET_KEY, opened, rows
from tests.support.dumps import database_url, other_database, postgres_tool

FACTS = json.loads(HALFWAY.with_suffix(".json").read_text())
MADE_AT = datetime.fromisoformat(FACTS["made_at"])
ANA, KIM = {"id": "ana"}, {"id": "kim"}
PEOPLE = [{"id": f"p{number}"} for number in range(1, 10)]


@pytest.fixture(scope="module")
def template(django_db_setup, django_db_blocker):
    """Migrated once, and copied for each test."""
    server = f"--maintenance-db={database_url('postgres')}"
    with django_db_blocker.unblock(), opened(HALFWAY):
        call_command("migrate", verbosity=0)
        postgres_tool("createdb", server, "--template=saved", "upgraded")
    yield "upgraded"
    postgres_tool("dropdb", server, "upgraded")


@pytest.fixture
def upgraded(template, hub, settings):
    desk = Desk(hub)
    settings.SECRET_KEY, hub.key = SECRET_KEY, FACTS["key"]
    with other_database("copy", template) as use, time_machine.travel(MADE_AT) as clock:
        use()
        forget()
        Pacer.objects.update(holder=desk.holder)
        yield SimpleNamespace(desk=desk, clock=clock)


def old(name):
    return {"id": FACTS["notifications"][name]}


def results(hub, name):
    return [event["result"] for event in hub.delivery(old(name))["events"]]


def test_only_unfinished_notifications_are_in_the_queue(upgraded):
    own = Notification.objects.filter(run=None).values_list("idempotency_key", flat=True)
    assert sorted(own) == ["first like", "ride", "second like"]
    assert Counter(Delivery.objects.values_list("status", flat=True)) == {
        "queued": 6,  # of the campaigns
        "scheduled": 3,
        "sent": 1,  # the ride's first step
    }
    own_shares = Delivery.objects.exclude(producer_id=0)
    assert {delivery.run_id for delivery in own_shares} == {None}
    assert len(own_shares) == 4


def test_a_campaign_paused_halfway_reaches_everyone_once(hub, upgraded):
    desk, campaign = upgraded.desk, FACTS["campaigns"]["news"]
    tokens = list(Device.objects.order_by("recipient").values_list("token", flat=True)[:9])
    assert desk.counts(campaign) == {"sent": 3, "queued": 3}
    desk.work()
    assert (desk.get(campaign)["status"], desk.received()) == ("paused", {})

    desk.do(campaign, "resume")
    desk.work()
    hub.archive()

    assert desk.received() == dict.fromkeys(tokens[3:], 1)
    assert {message.body for message in hub.sandbox.messages()} == {"news"}
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"sent": 9})
    listed = hub.api("GET", f"/notifications?campaign={campaign['id']}").json()["results"]
    assert sorted(n["user_id"] for n in listed) == [person["id"] for person in PEOPLE]
    assert [hub.standing(n) for n in listed] == [[("sent", None)]] * 9
    assert rows(
        "SELECT (SELECT count(*) FROM legacy_delivery WHERE run_id = 1),"
        " count(*) FILTER (WHERE recipient_id IS NULL), count(recipient_id)"
        " FROM log_delivery WHERE run_id = 1"
    ) == [(3, 3, 3)], "Three were sent before, three from their rows and three from a chunk."
    totals.catch_up()
    counted = DailyTotal.objects.filter(campaign_id=campaign["id"], outcome="sent")
    assert counted.aggregate(all=Sum("count")) == {"all": 9}


def test_cancelling_a_campaign_withdraws_what_it_sent_before_the_upgrade(hub, upgraded):
    desk, campaign = upgraded.desk, FACTS["campaigns"]["banner"]
    assert [hub.bodies(person) for person in PEOPLE] == [["banner"]] * 3 + [[]] * 6

    desk.do(campaign, "cancel")
    desk.work()

    assert [hub.bodies(person) for person in PEOPLE] == [[]] * 9
    assert desk.counts(campaign) == {"sent": 3, "skipped": 3}


def test_idempotency_keys_hold_for_finished_and_waiting_notifications(hub, upgraded):
    for name, type in (("nudge", "nudge"), ("first like", "like")):
        body = {"type": type, "user_id": "ana", "idempotency_key": name, "data": {"text": name}}
        repeat = hub.api("POST", "/notifications", body)
        other = hub.api("POST", "/notifications", body | {"data": {"text": "something else"}})
        assert (repeat.status_code, repeat.json()["id"]) == (202, old(name)["id"])
        assert other.json()["code"] == "idempotency_key_reused"
    hub.drain()
    assert hub.sandbox.messages() == []


def test_an_old_link_and_late_receipts_reach_finished_messages(hub, upgraded):
    opening = {"receipt": FACTS["push_receipt"], "event": "opened"}
    bounce = Receipt(report=Report.BOUNCED, key="late", **FACTS["bouncing"])

    assert (
        hub.client.post(FACTS["unsubscribe"], {"List-Unsubscribe": "One-Click"}).status_code == 200
    )
    assert hub.api("POST", "/receipts", opening).status_code == 204
    store_receipts(provider_named("sendgrid"), [bounce])
    hub.archive()

    assert results(hub, "letter") == ["accepted", "unsubscribed"]
    assert hub.send("offer", ANA, "email")["reason"] == "opted_out"
    assert (hub.standing(old("push")), results(hub, "push")) == (
        [("delivered", None)],
        ["accepted", "opened"],
    )
    assert hub.standing(old("bouncing")) == [("failed", "bounced")]
    assert hub.send("order", KIM, "email")["reason"] == "suppressed"


def test_an_open_digest_takes_another_event_and_a_chain_its_next_step(hub, upgraded):
    hub.send("like", ANA)
    assert hub.sandbox.messages() == []

    upgraded.clock.shift(timedelta(minutes=11))
    hub.drain()

    assert sorted(message.body for message in hub.sandbox.messages()) == ["3 likes", "Text: ride"]
    assert hub.standing(old("first like")) == [("skipped", "digested")]


def test_cooldowns_and_caps_remember_what_was_sent_and_not_what_failed(hub, upgraded):
    assert hub.send("nudge", ANA)["reason"] == "cooldown"
    offers = [hub.send("offer", KIM, "push") for _ in range(2)]
    assert [offer["reason"] for offer in offers] == [None, "frequency_cap"]


def test_unread_journal_entries_are_counted_once(upgraded):
    totals.catch_up()

    counted = DailyTotal.objects.values_list("outcome").annotate(all=Sum("count"))
    assert dict(counted) == {"sent": 14, "failed": 1}


def test_an_erasure_under_way_is_finished(upgraded):
    assert "to be erased" in postgres_tool("pg_dump", database_url(), text=True)

    upgraded.clock.shift(timedelta(days=2))
    erasure.sweep()

    assert "to be erased" not in postgres_tool("pg_dump", database_url(), text=True)
    assert not Erasure.objects.exists()
