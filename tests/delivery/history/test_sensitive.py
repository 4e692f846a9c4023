from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.delivery.history import sensitive
from notifyhub.delivery.models import Notification
from notifyhub.delivery.queue import tick
from notifyhub.providers.receipts import Report
from tests.delivery.receipts.test_attribution import report
from tests.support.hub import everywhere

CODE = "s3cret"


@pytest.fixture
def post(hub):
    templates = {"en": {"sms": {"body": "{{ data.code | upcase }} {{ data.text }}"}}}
    settings = {"sensitive": ["code"], "retry": {"attempts": 1}, "expires_after": "1h"}
    hub.catalog(
        otp={"category": "security", "channels": ["sms"], "templates": templates} | settings
    )
    return lambda: hub.post("otp", hub.user(), data={"code": CODE, "text": "hi"})


def shown(hub, notification):
    return hub.api("GET", f"/notifications/{notification['id']}").content.decode().lower()


def test_the_person_gets_the_secret_and_nobody_else_sees_it_even_through_a_filter(hub, post):
    notification = post()
    tick.tick()
    hub.drain()

    assert hub.sandbox.messages()[0].body == "S3CRET hi"
    assert hub.delivery(notification)["content"] == {"body": "[HIDDEN] hi"}
    assert CODE not in shown(hub, notification)
    hub.receipts(until=lambda: hub.standing(notification) == [("delivered", None)])
    with time_machine.travel(timezone.now() + timedelta(seconds=5)):
        tick.tick()
    assert CODE not in str(Notification.objects.values().get())


def test_a_vendor_that_quotes_the_secret_does_not_reveal_it(hub, post):
    hub.sandbox.fail("twilio", status=400, body={"code": 21617, "message": f"Bad body: {CODE}"})
    notification = post()
    hub.drain()
    assert "bad body: [hidden]" in shown(hub, notification)


def test_a_dead_letter_keeps_its_secret_until_it_expires(hub, post):
    hub.providers("apns")
    post()
    hub.drain()

    for minutes, kept in [(30, True), (90, False)]:
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            tick.tick()
        assert bool(Notification.objects.get().secrets) is kept


def test_a_masked_value_is_never_sent_in_place_of_an_erased_one(hub, post):
    notification = post()
    Notification.objects.update(secrets={})
    hub.drain()
    assert (hub.standing(notification), hub.sandbox.requests()) == ([("skipped", "expired")], [])


def test_a_dotted_path_reaches_into_objects_and_lists():
    data = {"a": {"b": 1, "c": 2}, "cards": [{"pin": 1}, {"pin": None}], "x.y": 3}
    assert sensitive.masked(data, ["a.b", "cards.pin", "x.y", "absent.too"]) == {
        "a": {"b": "[hidden]", "c": 2},
        "cards": [{"pin": "[hidden]"}, {"pin": None}],
        "x.y": "[hidden]",
    }


def test_an_sms_keeps_its_secret_for_a_carriers_report_and_no_longer(hub, post):
    post()
    hub.drain()

    for seconds, kept in [(60, True), (150, False)]:
        with time_machine.travel(timezone.now() + timedelta(seconds=seconds)):
            tick.tick()
        assert bool(Notification.objects.get().secrets) is kept


@pytest.mark.parametrize(("provider", "kept"), [("sendgrid", True), ("smtp", False)])
def test_an_email_keeps_it_only_if_a_receipt_can_come(hub, provider, kept):
    hub.providers(provider)
    hub.catalog(reset=everywhere("security", sensitive=["text"]))
    hub.send("reset", hub.user(), "email")
    sensitive.erase_unneeded(timezone.now() + timedelta(seconds=60))
    assert bool(Notification.objects.get().secrets) is kept


def test_a_reset_that_the_vendor_takes_and_then_drops_fails_over(hub):
    hub.providers("sendgrid", "smtp")
    hub.catalog(reset=everywhere("security", sensitive=["text"]))
    notification = hub.post("reset", hub.user(), "email", data={"text": CODE})
    hub.drain()
    sensitive.erase_unneeded(timezone.now() + timedelta(seconds=5))

    report(hub.delivery(notification)["message_id"], Report.MISCONFIGURED)
    hub.hurry()
    hub.drain()

    last = hub.sandbox.messages()[-1]
    assert (last.vendor, last.body.strip()) == ("smtp", CODE)


def test_signed_links_are_masked_in_the_kept_content(hub):
    templates = {"en": {"sms": {"body": "{{ preferences_url }}"}}}
    hub.catalog(link={"category": "orders", "channels": ["sms"], "templates": templates})
    assert hub.send("link", hub.user())["content"]["body"].endswith("/preferences/[hidden]")
