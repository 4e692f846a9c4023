"""Resend and cancel: the question tells what will happen, and the answer what did."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
import time_machine
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from notifyhub.console.models import AuditEntry
from notifyhub.delivery.history import lookups
from notifyhub.delivery.models import Delivery, Notification
from tests.console.conftest import words
from tests.console.test_notifications import page_of
from tests.console.test_support import LIST, YES, person, resend
from tests.console.test_support_browser import press
from tests.console.test_support_holds import paused_for
from tests.support.hub import everywhere


@pytest.fixture
def workers(hub, monkeypatch):
    """They run while the console waits for an outcome."""
    monkeypatch.setattr(lookups, "await_outcome", lambda *_: hub.drain())


def question(notification, task="resend"):
    return f"{LIST}{notification['id']}/{task}/"


def sent(hub, *args, **fields):
    notification = hub.post(*args, **fields)
    hub.drain()
    return notification


def test_one_that_is_still_held_is_not_sent_twice(hub, console, staff):
    hub.catalog(parcel=everywhere("orders", channels=["sms"]))
    held = sent(hub, "parcel", paused_for(hub, hours=2))

    page = console("Support", question(held))

    expect(page.locator("#content")).to_contain_text(
        "It is still on its way, so they would get two"
    )
    expect(page.locator("#content")).to_contain_text("The original: Held until")
    expect(page.get_by_role("checkbox")).to_be_disabled()
    assert "Nothing was sent. It is still on its way" in resend(staff, held, "sms")
    assert Notification.objects.count() == 1


def test_a_suppressed_address_is_named_in_the_question_and_in_the_answer(hub, console):
    user = hub.user()
    order = sent(hub, "order", user, "sms")
    hub.api("POST", "/suppressions", {"channel": "sms", "address": user["phone"], "reason": "stop"})

    page = console("Support", question(order))
    expect(page.locator("#content")).to_contain_text("will not be sent: the address is suppressed")
    page.get_by_label("SMS to").check()
    press(page, "Resend")

    expect(page.get_by_text("Nothing went out. SMS to")).to_contain_text("is suppressed")
    expect(page.locator("body")).not_to_contain_text("Resent.")


@pytest.mark.parametrize("lifetime", [{"expires_after": "1h"}, {}])
def test_one_that_has_expired_is_not_resent(hub, console, staff, lifetime):
    hub.catalog(flash=everywhere("offers", channels=["email"], **lifetime))
    with time_machine.travel(timezone.now() - timedelta(hours=25)):
        flash = hub.post("flash", hub.user())
    hub.drain()

    page = console("Support", question(flash))

    expect(page.get_by_text("It has expired, so it would be old news.").first).to_be_visible()
    assert "It has expired" in resend(staff, flash, "email")
    assert Notification.objects.count() == 1


def test_a_copy_expires_when_its_original_was_asked_to(hub, staff, workers):
    end = (timezone.now() + timedelta(minutes=5)).isoformat()
    order = sent(hub, "order", hub.user(), "sms", expires_at=end)

    resend(staff, order, "sms")

    first, copy = Delivery.objects.order_by("id").values_list("expires_at", flat=True)
    assert copy == first
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert "It has expired" in resend(staff, order, "sms")


def test_an_old_offer_that_did_arrive_is_resent_with_a_warning(hub, staff):
    offer = sent(hub, "offer", hub.user(), "email")

    assert "would have expired" not in staff.text(question(offer))
    Delivery.objects.update(expires_at=timezone.now())
    assert "would have expired by now" in staff.text(question(offer))


def test_the_question_foresees_a_cap_a_hold_and_an_opt_out(hub, staff, workers):
    caps = {"caps": [{"kind": "marketing", "channel": "push", "limit": 1, "per": "24h"}]}
    hub.catalog(caps)
    user = hub.user()
    offer = sent(hub, "offer", user)

    asked = staff.text(question(offer))
    assert "It will not be sent: over a frequency cap. The limit is 1 per" in asked
    assert "It goes now. It says About hi So far The original: Sent at" in asked
    assert "It will not be sent: opted out." in asked
    assert "Nothing went out. Push to" in resend(staff, offer, "push")
    week = (timezone.now() + timedelta(days=7)).isoformat()
    hub.user(user["id"], preferences={"paused_until": week})
    assert "It will expire first" in staff.text(question(offer))
    assert "Nothing went out. Email to" in resend(staff, offer, "email")


def test_the_answer_is_the_vendors_and_the_original_shows_the_resend(hub, console, workers, capsys):
    user = hub.user()
    order = sent(hub, "order", user, "sms")

    page = console("Support", question(order))
    page.get_by_label("SMS to").check()
    press(page, "Resend")
    expect(page.get_by_text(f"SMS to {user['phone']}: Sent at")).to_be_visible()
    copy = page.url
    press(page, order["id"])

    expect(page.locator("#content")).to_contain_text("Resent by staff:support")
    page.locator("dt:text-is('Resent') + dd a").click()
    page.wait_for_url(copy)
    expect(console("Support", person(user)).locator("#timeline")).to_contain_text("Resent at")
    call_command("trace", order["id"])
    assert "Resent by staff:support" in capsys.readouterr().out


def test_a_vendors_refusal_is_the_answer(hub, staff, workers):
    order = sent(hub, "order", hub.user(), "push")
    hub.sandbox.fail("apns", error="Unregistered")

    assert re.search(
        r"Nothing went out. Push to .*: Cannot be delivered", resend(staff, order, "push")
    )


def test_two_colleagues_at_once_send_one_copy(hub, member):
    order = sent(hub, "order", hub.user(), "sms")

    def press_resend(browser):
        try:
            return resend(browser, order, "sms")
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(press_resend, [member("Support", name) for name in "ab"]))
    hub.drain()

    assert sorted("still on its way" in answer for answer in answers) == [False, True]
    assert len(hub.sandbox.messages()) == 2


def test_a_copy_that_waits_stops_a_resend_from_either_page(hub, staff, workers):
    user = hub.user()
    order = sent(hub, "order", user, "sms")
    hub.user(user["id"], preferences={"paused_until": "2199-01-01T00:00:00Z"})
    assert "Held until" in resend(staff, order, "sms")
    copy = {"id": Notification.objects.latest("id").id}

    for notification in (order, copy):
        assert "still on its way" in resend(staff, notification, "sms")
    assert Notification.objects.count() == 2


def test_the_same_form_with_another_channel_is_no_repeat(hub, staff, workers):
    order, once = sent(hub, "order", hub.user()), uuid4()
    before = len(hub.sandbox.messages())

    for channel in ("sms", "email", "sms"):
        resend(staff, order, channel, once=once)

    assert len(hub.sandbox.messages()) == before + 2


def test_a_dead_letter_that_was_resent_is_not_replayed_too(hub, staff, workers):
    hub.catalog(once=everywhere("orders", channels=["push"], retry={"attempts": 1}))
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    order = sent(hub, "once", hub.user())

    assert "Its dead letter is cancelled" in staff.text(question(order))
    resend(staff, order, "push")
    hub.api("POST", "/dead-letters/replay", {"filter": {}})
    hub.drain()

    assert len(hub.sandbox.messages()) == 1


def test_nothing_goes_to_an_address_that_the_question_did_not_show(hub, console, workers):
    order = sent(hub, "order", hub.user("ada", phone="+12025550142"), "email")
    page = console("Support", question(order))
    page.get_by_label("Email to").check()
    hub.user("ada", email="new@example.com", phone="+12025550142")

    press(page, "Resend")
    expect(page.get_by_role("alert")).to_contain_text("something has changed")
    expect(page.get_by_label("Email to new@example.com")).to_be_checked()
    assert Notification.objects.count() == 1
    press(page, "Resend")
    expect(page.get_by_text("Email to new@example.com: Sent at")).to_be_visible()


def test_a_cancel_names_what_it_can_stop_and_reports_what_it_did(hub, console):
    hub.catalog(ride=everywhere("orders", channels=["in_app", "push", "email", "sms"]))
    user = hub.user()
    ride = sent(hub, "ride", user)
    Delivery.objects.filter(channel__in=["email", "sms"]).update(status="queued")

    page = console("Support", question(ride, "cancel"))
    expect(page.locator("#content li")).to_contain_text(
        ["will be withdrawn", "cannot be called back", "will not be sent", "will not be sent"]
    )
    Delivery.objects.filter(channel="sms").update(status="sending", started_at=timezone.now())
    press(page, "Cancel it")

    expect(page.get_by_text("withdrawn from their inbox.")).to_contain_text(
        f"{user['email']}: stopped. SMS to {user['phone']}: had left, and may still arrive."
    )
    assert hub.bodies(user) == []


def test_a_cancel_that_comes_too_late_says_so_and_logs_nothing(hub, staff):
    order = sent(hub, "order", hub.user(), "push")

    answer = staff.post(question(order, "cancel"), YES, follow=True)

    assert answer.redirect_chain[-1][0] == page_of(order)
    assert "Nothing is left to cancel. Push to" in words(answer)
    assert not AuditEntry.objects.exists()
