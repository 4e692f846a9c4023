import base64
from datetime import datetime, timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.catalog import current
from notifyhub.delivery.history.lookups import content_of
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import poll_interval
from notifyhub.delivery.send import prepare as prepare_step
from notifyhub.delivery.send import sender
from notifyhub.delivery.send.sender import Sender
from preferences.models import Device, Suppression
from tests.support.hub import everywhere
from tests.support.races import at_once
from tests.support.waiting import wait_for


def test_an_order_goes_by_every_channel_and_ends_delivered(hub):
    notification = hub.post("order", hub.user())

    hub.drain()

    assert hub.standing(notification) == [("sent", None)] * 3
    arrived = {m.delivery_id: m.message_id for m in hub.sandbox.messages()}
    assert {d["id"]: d["message_id"] for d in hub.deliveries(notification)} == arrived
    expected = [("sent", None), ("delivered", None), ("delivered", None)]
    hub.receipts(until=lambda: hub.standing(notification) == expected)


def test_text_is_escaped_once_in_html_and_nowhere_else(hub):
    name = "O'Brien & <Co>"
    hub.send("order", hub.user(), data={"text": name})

    [push], [email], [sms] = (hub.sandbox.messages(v) for v in ("apns", "sendgrid", "twilio"))
    assert (push.body, email.subject, email.text, sms.body) == (
        name,
        f"About {name}",
        name,
        f"Text: {name}",
    )
    assert "Brien &amp; &lt;Co&gt;" in email.html


def test_the_queries_of_one_message_are_those_of_five_hundred_with_every_rule_on(hub, monkeypatch):
    hub.providers("apns")
    monkeypatch.setitem(poll_interval.QUICKEST, "bulk", 30)  # one record, however slow the sandbox
    monkeypatch.setattr(prepare_step, "PREPARE_FOR", 30)
    monkeypatch.setattr(sender, "SILENCE", 30)
    monkeypatch.setattr(current, "FRESH_FOR", 300)
    hub.catalog(
        {"caps": [{"kind": "marketing", "limit": 5, "per": "1h"}]},
        offer=everywhere("offers", digest={"window": "1ms"}),
    )
    hour = timezone.now() + timedelta(hours=2)
    preferences = {"quiet_hours": {"start": f"{hour:%H}:00", "end": f"{hour:%H}:30"}}

    def queries(users):
        items = [
            {
                "type": "offer",
                "channels": ["push"],
                "user_id": n,
                "idempotency_key": n,
                "user": {
                    "devices": [{"platform": "apns", "token": f"{n:08x}"}],
                    "preferences": preferences,
                },
            }
            for n in users
        ]
        with CaptureQueriesContext(connection) as captured:
            hub.api("POST", "/notifications/batch", {"notifications": items})
            with time_machine.travel(timezone.now(), tick=False) as clock:
                Sender("push.bulk").run()
                clock.shift(1)
                Sender("push.bulk").run()
        return len(captured)

    queries(range(1))
    assert queries(range(1, 2)) == queries(range(2, 502))
    assert len(hub.sandbox.messages()) == 502


def test_each_device_has_its_own_outcome_and_only_the_503_is_retried(hub):
    user = hub.user(devices=[{"platform": "apns", "token": t} for t in ("aa", "bb", "cc")])
    hub.sandbox.fail("apns", to="bb", error="Unregistered")
    hub.sandbox.fail("apns", to="cc", error="ServiceUnavailable")
    notification = hub.post("order", user, "push")

    hub.drain()
    assert hub.standing(notification)[:2] == [("sent", None), ("failed", "invalid_address")]
    assert hub.deliveries(notification)[2]["events"][0]["reason"] == "retry"
    hub.hurry()
    hub.drain()

    assert [d["attempts"] for d in hub.deliveries(notification)] == [1, 1, 2]
    assert sorted(request.to for request in hub.sandbox.requests()) == ["aa", "bb", "cc", "cc"]
    assert [d["address"] for d in hub.post("order", user, "push")["deliveries"]] == ["aa", "cc"]


def test_a_token_registered_after_apple_found_it_dead_stays_active(hub):
    earlier = int((timezone.now() - timedelta(minutes=5)).timestamp() * 1000)
    hub.sandbox.fail("apns", status=410, body={"reason": "Unregistered", "timestamp": earlier})

    assert hub.send("order", hub.user(), "push")["status"] == "failed"
    assert Device.objects.get().active


@pytest.mark.parametrize(
    ("error", "status", "active"),
    [
        ("INVALID_ARGUMENT", "failed", True),
        ("SENDER_ID_MISMATCH", "scheduled", True),
        ("QUOTA_EXCEEDED", "scheduled", True),
        ("UNREGISTERED", "failed", False),
    ],
)
def test_only_a_dead_token_is_disabled(hub, error, status, active):
    hub.sandbox.fail("fcm", error=error)
    user = hub.user(devices=[{"platform": "fcm", "token": "t"}])

    assert hub.send("order", user, "push")["status"] == status
    assert Device.objects.get().active is active


def test_a_dead_number_is_suppressed_and_not_failed_over(hub):
    hub.providers("twilio", "vonage")
    hub.sandbox.fail("twilio", error="21211")
    user = hub.user()

    assert hub.send("order", user, "sms")["reason"] == "invalid_address"
    assert hub.send("alert", user, "sms")["reason"] == "suppressed"
    assert len(hub.sandbox.requests()) == Suppression.objects.count() == 1


def test_nul_in_a_vendors_error_is_cleaned_and_the_attempt_saved(hub):
    body = '{"errors": [{"message": "bad \\u0000 text \\ud83d"}]}'
    hub.sandbox.fail("sendgrid", status=413, body=body)

    delivery = hub.send("order", hub.user(), "email")

    assert (delivery["status"], delivery["reason"]) == ("failed", "rejected")
    assert delivery["events"][0]["detail"].startswith("bad ")


def test_a_template_that_fails_parks_that_delivery_alone_and_its_fix_reaches_it(hub):
    def publish(body):
        templates = {"en": {"sms": {"body": body}}}
        hub.catalog(sum={"category": "orders", "channels": ["sms"], "templates": templates})

    publish("{{ 6 | divided_by: data.n }}")
    bad, good = (hub.post("sum", hub.user(), data={"n": n}) for n in (0, 2))
    hub.drain()
    assert hub.standing(bad) + hub.standing(good) == [("dead", "render_error"), ("sent", None)]

    publish("Fixed")
    hub.api("POST", "/dead-letters/replay", {"filter": {"reason": "render_error"}})
    hub.drain()

    assert [message.body for message in hub.sandbox.messages()] == ["3", "Fixed"]
    assert [hub.delivery(n)["template_version"] for n in (good, bad)] == [1, 2]


def test_a_bug_in_an_adapter_parks_that_delivery_alone(hub, monkeypatch, caplog):
    from channels_sms.twilio import Twilio

    prepare = Twilio.prepare
    monkeypatch.setattr(Twilio, "prepare", lambda t, sms: int(sms.body[6:]) and prepare(t, sms))
    bad, good = (hub.post("order", hub.user(), "sms", data={"text": t}) for t in ("secret", "1"))

    hub.drain()

    assert hub.standing(bad) + hub.standing(good) == [("dead", "internal_error"), ("sent", None)]
    assert "ValueError" in caplog.text
    assert "secret" not in caplog.text


def test_a_channel_with_no_provider_ends_dead_and_says_why(hub):
    hub.providers("apns")
    hub.catalog(order=everywhere("orders", retry={"attempts": 1}))

    delivery = hub.send("order", hub.user(), "sms")

    assert (delivery["status"], delivery["events"][0]["code"]) == ("dead", "no_provider")


def test_the_language_is_the_requests_then_the_users_then_the_default(hub):
    templates = {locale: {"sms": {"body": locale}} for locale in ("en", "pt", "pt-BR")}
    hub.catalog(hello={"category": "orders", "channels": ["sms"], "templates": templates})

    def said(locale, **fields):
        return hub.send("hello", hub.user(locale=locale), **fields)["content"]["body"]

    wanted = ["en_CA", "pt-PT", "pt_BR", "PT-br", None]
    assert [said(locale) for locale in wanted] == ["en", "pt", "pt-BR", "pt-BR", "en"]
    assert hub.send("hello", hub.user(locale="en"), locale="pt")["locale"] == "pt"


def test_a_message_that_waits_goes_to_the_address_that_the_user_has_by_then(hub):
    notification = hub.post("order", hub.user("a"), "email")
    hub.api("PUT", "/users/a", {"email": "moved@example.com"})

    hub.drain()

    assert [message.to for message in hub.sandbox.messages()] == ["moved@example.com"]
    assert hub.delivery(notification)["address"] == "moved@example.com"


def test_expiry_and_the_collapse_key_are_passed_on(hub):
    devices = [{"platform": "apns", "token": "aa"}, {"platform": "fcm", "token": "t"}]
    hub.catalog(order=everywhere("orders", expires_after="10m"))
    occurred_at = (timezone.now() - timedelta(minutes=5)).isoformat()

    delivery = hub.send(
        "order", hub.user(devices=devices), occurred_at=occurred_at, collapse_key="k"
    )

    [apns], [fcm], [sms] = (hub.sandbox.messages(vendor) for vendor in ("apns", "fcm", "twilio"))
    expires_at = datetime.fromisoformat(delivery["expires_at"])
    assert expires_at == datetime.fromisoformat(occurred_at) + timedelta(minutes=10)
    assert int(apns.headers["apns-expiration"]) == pytest.approx(expires_at.timestamp(), abs=1)
    assert 200 < float(fcm.payload["message"]["android"]["ttl"][:-1]) <= 300
    assert 200 < int(sms.payload["ValidityPeriod"]) <= 300
    assert apns.collapse_id == fcm.collapse_id == "k"


def test_bulk_content_is_not_kept_but_made_again_from_its_version(hub):
    hub.send("offer", hub.user(), "push")
    changed = {"en": {"push": {"title": "Changed"}}}
    hub.catalog(offer={"category": "offers", "channels": ["push"], "templates": changed})

    delivery = Delivery.objects.get()
    content = content_of(delivery)
    assert delivery.content is None
    assert (content.fields["title"], content.rendered_again) == ("Hello", True)


def test_attachments_are_sent_a_few_at_a_time(hub, monkeypatch):
    monkeypatch.setattr(sender, "ATTACHMENT_BYTES", 150)
    content = base64.b64encode(b"x" * 100).decode()
    files = [{"filename": "a.txt", "content_type": "text/plain", "content": content}]
    for _ in range(3):
        hub.post("order", hub.user(), "email", attachments=files)

    hub.drain()

    deliveries = list(Delivery.objects.order_by("id"))
    assert [(d.status, d.attempts, d.lease > 1) for d in deliveries] == [
        ("sent", 1, False),
        ("sent", 1, False),
        ("sent", 1, True),
    ]


def test_a_hanging_request_does_not_stop_its_process_claiming(hub):
    hub.providers("twilio", twilio={"timeout": "20s"})
    stuck, later = hub.user(), hub.user()
    hub.sandbox.fail("twilio", to=stuck["phone"], mode="hang")
    hanging = hub.post("order", stuck, "sms")

    def meanwhile():
        wait_for(hub.sandbox.requests)
        notification = hub.post("order", later, "sms")
        wait_for(lambda: hub.standing(notification) == [("sent", None)])
        standing = hub.standing(hanging)
        hub.sandbox.reset()
        return standing

    assert at_once(Sender("sms.high").run, meanwhile)[1] == [("sending", None)]
