"""What is announced, and to whom."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.callbacks import outbox
from notifyhub.callbacks.models import OutboxEntry
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.operations.cancel import cancel
from notifyhub.delivery.queue.transitions import Change, write
from notifyhub.privacy.erasure import sweep
from notifyhub.producers.keys import create_key
from tests.callbacks.endpoints import logged, skip_some, subscribe
from tests.campaigns.desk import Desk
from tests.support.waiting import wait_for


def test_a_text_is_announced_as_sent_and_then_as_delivered(hub, endpoint):
    subscribe(hub, endpoint.url)
    user = hub.user()
    notification = hub.post("order", user, "sms")
    hub.drain()
    hub.receipts(lambda: hub.standing(notification) == [("delivered", None)])

    sent, delivered = endpoint.hear()

    assert sent[0] == "delivery.sent"
    assert delivered == (
        "delivery.delivered",
        {
            "delivery_id": notification["deliveries"][0]["id"],
            "notification_id": notification["id"],
            "notification_type": "order",
            "broadcast_id": None,
            "idempotency_key": notification["idempotency_key"],
            "user_id": user["id"],
            "channel": "sms",
            "address": user["phone"],
            "status": "delivered",
            "reason": None,
            "code": "delivered",
            "provider": "twilio",
            "attempts": 1,
        },
    )


def test_a_skip_on_accepting_is_announced_once_though_the_request_is_repeated(hub, endpoint):
    subscribe(hub, endpoint.url)
    user = hub.user(phone=None)
    for _ in range(2):
        hub.post("order", user, "sms", idempotency_key="same")

    [(type, data)] = endpoint.hear()

    assert (type, data["reason"], data["address"]) == ("delivery.skipped", "no_address", None)


def test_a_retry_is_not_announced_but_its_end_in_the_dead_letter_queue_is(hub, endpoint):
    subscribe(hub, endpoint.url)
    hub.sandbox.fail("apns", status=503)
    notification = hub.post("order", hub.user(), "push")
    hub.drain()
    assert endpoint.hear() == []

    Delivery.objects.update(attempts=100)
    hub.sandbox.fail("apns", status=503)
    hub.hurry()
    hub.drain()

    assert hub.standing(notification) == [("dead", "retries_exhausted")]
    assert [(t, d["reason"]) for t, d in endpoint.hear()] == [
        ("delivery.dead", "retries_exhausted")
    ]


def test_a_dead_token_is_announced_with_its_failed_delivery(hub, endpoint):
    subscribe(hub, endpoint.url)
    user = hub.user()
    hub.sandbox.fail("apns", error="Unregistered")
    hub.send("order", user, "push")

    heard = dict(endpoint.hear())

    token = user["devices"][0]["token"]
    assert heard["device.disabled"] == {
        "user_id": user["id"],
        "token": token,
        "platform": "apns",
        "app": None,
    }
    assert heard["delivery.failed"]["code"] == "Unregistered"


@pytest.mark.parametrize(
    ("channel", "choices", "types"),
    [
        ("email", [False, False, True], ["user.opted_out", "user.opted_in"]),
        ("email", [False, None], ["user.opted_out", "user.opted_in"]),
        ("sms", [True, None], ["user.opted_in", "user.opted_out"]),  # off until they say yes
        ("sms", [False, None], ["user.opted_out"]),
    ],
)
def test_changes_of_mind_are_announced(hub, endpoint, channel, choices, types):
    subscribe(hub, endpoint.url)
    user = hub.user()
    for choice in choices:
        patch = {"categories": {"offers": {channel: choice}}}
        assert hub.api("PATCH", f"/users/{user['id']}/preferences", patch).status_code == 200

    data = {"user_id": user["id"], "category": "offers", "channel": channel, "source": "api"}
    assert endpoint.hear() == [(type, data) for type in types]


def test_leaving_all_marketing_is_announced_and_quiet_hours_are_not(hub, endpoint):
    subscribe(hub, endpoint.url)
    quiet = {"start": "22:00", "end": "08:00"}
    user = hub.user(preferences={"unsubscribed": True, "quiet_hours": quiet})

    data = {"user_id": user["id"], "category": None, "channel": None, "source": "api"}
    assert endpoint.hear() == [("user.opted_out", data)]


def test_stop_and_start_are_announced(hub, endpoint):
    subscribe(hub, endpoint.url)
    phone = hub.user()["phone"]
    for word in ("STOP", "STOP", "START"):
        hub.hook(hub.sandbox.reply("twilio", phone, word))

    data = {"channel": "sms", "address": phone, "reason": "stop", "scope": "all"}
    data |= {"sender": "twilio", "source": "sms:twilio"}
    assert endpoint.hear() == [("address.suppressed", data), ("address.unsuppressed", data)]


def test_another_producer_hears_of_people_but_not_of_our_deliveries(hub, endpoint):
    subscribe(hub, endpoint.url, key=create_key("billing"))
    hub.send("offer", hub.user(preferences={"unsubscribed": True}), "email")

    assert [type for type, _ in endpoint.hear()] == ["user.opted_out"]


def test_a_webhook_gets_only_the_events_that_it_names(hub, endpoint):
    subscribe(hub, endpoint.url, "delivery.skipped")
    hub.send("order", hub.user(phone=None, preferences={"unsubscribed": True}))

    assert [type for type, _ in endpoint.hear()] == ["delivery.skipped"]


def test_a_change_that_is_rolled_back_announces_nothing(hub, endpoint):
    subscribe(hub, endpoint.url)
    hub.post("order", hub.user(), "sms")

    with transaction.atomic():
        cancel(Delivery.objects.all(), "test")
        assert OutboxEntry.objects.count() == 1
        transaction.set_rollback(True)

    assert endpoint.hear() == []


def test_subscribing_waits_for_a_change_that_did_not_see_the_subscription(
    hub, endpoint, monkeypatch
):
    hub.post("order", hub.user(), "sms")
    looks, look = [], outbox._writers
    monkeypatch.setattr(outbox, "_writers", lambda: looks.append(look()) or looks[-1])

    def subscribe_elsewhere():
        try:
            return subscribe(hub, endpoint.url)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        with transaction.atomic():
            cancel(Delivery.objects.all(), "test")
            answer = pool.submit(subscribe_elsewhere)
            wait_for(lambda: len(looks) > 2 or answer.done())
            assert not answer.done()
        assert answer.result(10)["secret"]


def test_the_queries_of_a_change_do_not_grow_with_deliveries_or_webhooks(hub, endpoint):
    def queries(count):
        changes = [Change(d, "skipped", "cancelled") for d in Delivery.objects.all()[:count]]
        with transaction.atomic(), CaptureQueriesContext(connection) as captured:
            write(changes, timezone.now())
        return len(captured)

    skip_some(hub, 30)
    unheard = queries(30)
    subscribe(hub, endpoint.url)
    few = queries(1)
    subscribe(hub, endpoint.url)

    assert (few, queries(30)) == (unheard + 2, unheard + 2)
    assert OutboxEntry.objects.count() == 1 + 2 * 30


def test_erasure_leaves_outcomes_but_nothing_of_the_person(hub, endpoint):
    webhook = subscribe(hub, endpoint.url)
    other = hub.user(preferences={"unsubscribed": True})
    user = hub.user("ada", preferences={"unsubscribed": True})
    hub.sandbox.fail("apns", error="Unregistered")
    hub.post("order", user, idempotency_key="ada-1")
    hub.post("order", to={"email": user["email"]}, channel="email")
    hub.drain()
    hub.hook(hub.sandbox.reply("twilio", user["phone"], "STOP"))
    endpoint.hear()
    hub.post("order", user, "email", idempotency_key="ada-2")

    assert hub.api("DELETE", "/users/ada").status_code < 300

    events = logged(hub, webhook)
    outcomes = [e["data"] for e in events if e["type"].startswith("delivery.")]
    assert sorted(d["status"] for d in outcomes) == ["failed", "sent", "sent", "sent", "skipped"]
    assert {(d["user_id"], d["address"], d["idempotency_key"]) for d in outcomes} == {(None,) * 3}
    assert [e["data"]["user_id"] for e in events if e["data"] not in outcomes] == [other["id"]]


def test_an_erased_address_that_is_suppressed_later_leaves_the_outbox(hub, endpoint):
    webhook = subscribe(hub, endpoint.url)
    user = hub.user()
    hub.api("DELETE", f"/users/{user['id']}")
    hub.hook(hub.sandbox.reply("twilio", user["phone"], "STOP"))
    assert len(logged(hub, webhook)) == 1

    sweep()

    assert logged(hub, webhook) == []


def test_a_campaigns_deliveries_are_announced_to_its_producer(hub, endpoint):
    subscribe(hub, endpoint.url)
    desk = Desk(hub)
    desk.people(1)
    desk.people(1, email="")
    desk.launch(type="letter")
    desk.work()

    heard = {(kind, data["reason"]) for kind, data in endpoint.hear()}

    assert heard == {("delivery.skipped", "no_address"), ("delivery.sent", None)}


def test_events_name_their_tenant_if_they_have_one(hub, endpoint):
    subscribe(hub, endpoint.url)
    off, cleared = ({"categories": {"orders": {"sms": wanted}}} for wanted in (False, None))
    user, desk = hub.user(), Desk(hub)
    hub.tenant("acme", preferences=off)

    for patch in (off, cleared, {"unsubscribed": True}):  # clearing leaves the tenant's "off"
        hub.api("PATCH", f"/users/{user['id']}/preferences?tenant=acme", patch)
    hub.send("order", user, "sms", tenant="acme")
    desk.launch(tenant="acme")
    desk.work()

    assert sorted((type, data["tenant"]) for type, data in endpoint.hear()) == [
        *[("delivery.skipped", "acme")] * 2,
        *[("user.opted_out", "acme")] * 2,
    ]
