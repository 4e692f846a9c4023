"""Support's jobs, in a real browser."""

import json
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from notifyhub.console.models import AuditEntry
from preferences.models import ConsentChange


def press(page, name):
    page.locator("#content").locator("a, button").get_by_text(name, exact=True).first.click()


def find(page, text):
    page.get_by_role("link", name="Search").first.click()
    page.fill("#q", text)
    page.keyboard.press("Enter")
    page.wait_for_url("**/change/")


def test_a_caller_who_got_no_text_is_helped_and_later_forgotten(hub, console):
    user = hub.user("ada", name="Ada", phone="+447911123456")
    stop = {"channel": "sms", "address": user["phone"], "reason": "unreachable"}
    hub.api("POST", "/suppressions", stop)
    hub.send("order", user, "sms", data={"text": "your parcel"})
    tomorrow = (timezone.now() + timedelta(days=1)).isoformat()
    reminder = hub.post("offer", user, "push", send_at=tomorrow, idempotency_key="reminder-1")
    page = console("Support")
    content = page.locator("#content")

    find(page, "07911 123456")
    expect(page.locator("#timeline")).to_contain_text("Not sent: the address is suppressed.")
    press(page, "Lift")
    expect(content).to_contain_text("Lift 1 suppression?")
    press(page, "Lift")
    expect(page.get_by_text("Lifted 1 suppression.")).to_be_visible()

    press(page, "order")  # on her page again
    press(page, "Resend")
    page.get_by_label("SMS to +447911123456").check()
    press(page, "Resend")
    expect(content).to_contain_text("Resend of")
    hub.drain()
    page.reload()
    expect(content).to_contain_text("twilio accepted it")
    assert [text.body for text in hub.sandbox.messages()] == ["Text: your parcel"]

    find(page, "reminder-1")
    press(page, "Cancel")
    press(page, "Cancel it")
    expect(content).to_contain_text("Not sent: cancelled.")
    assert hub.standing(reminder) == [("skipped", "cancelled")]

    press(page, "ada")
    press(page, "Change preferences")
    page.get_by_label("Offers by Email").uncheck()
    page.get_by_label("Quiet hours start").fill("21:00")
    hub.user("ada", phone=user["phone"], preferences={"categories": {"offers": {"push": False}}})
    press(page, "Review")
    expect(content).to_contain_text("Give both times, or neither.")
    page.get_by_label("Quiet hours end").fill("07:30")
    press(page, "Review")
    expect(content).to_contain_text("Offers by Email: no")
    press(page, "Change")
    expect(content).to_contain_text("21:00 to 07:30")
    offers = hub.api("GET", "/users/ada/preferences").json()["categories"]["offers"]
    assert (offers["email"], offers["push"]) == (False, False)  # her own opt-out meanwhile stands
    assert ConsentChange.objects.filter(actor="staff:support", recipient__isnull=False).count() == 2

    press(page, "Export")
    with page.expect_download() as download:
        press(page, "Download")
    assert len(json.loads(download.value.path().read_text())["notifications"]) == 3

    press(page, "Back")
    press(page, "Erase")
    page.get_by_label("Type their user id").fill("ben")
    press(page, "Erase")
    expect(content).to_contain_text("That is not this user's id.")
    page.get_by_label("Type their user id").fill("ada")
    press(page, "Erase")
    expect(page.get_by_text("Erased the user.")).to_be_visible()
    assert hub.api("GET", "/users/ada").status_code == 404

    log = list(AuditEntry.objects.order_by("id").values())
    assert [entry["action"] for entry in log] == [
        *("lifted suppression", "resent notification", "cancelled notification"),
        *("changed preferences", "exported user", "erased user"),
    ]
    assert not [entry for entry in log if "'ada'" in str(entry) or user["phone"] in str(entry)]
