"""A test send says what became of it, and can go to the tester."""

import pytest
from playwright.sync_api import expect

from notifyhub.console.models import Staff
from notifyhub.delivery.models import Notification
from tests.campaigns.desk import Desk, quiet_now
from tests.console.conftest import words
from tests.console.test_marketing_browser import patient, press  # noqa: F401
from tests.support.hub import everywhere

CAP = {"caps": [{"kind": "marketing", "limit": 1, "per": "24h"}]}
OWN = "kim@example.com"


@pytest.fixture
def desk(hub):
    return Desk(hub)


@pytest.fixture(params=["editor", "campaign"])
def tester(request, hub, desk, console, member):
    """The page, and the name of its button for a test to a user."""
    hub.catalog(CAP, letter=everywhere("offers", channels=["email"], sample={"text": "hi"}))
    Staff.objects.filter(pk=member("Marketing").user.pk).update(email=OWN)
    if request.param == "editor":
        page = console("Marketing", "/admin/templates/template/letter/change/")
        return page, "Save and send a test"
    campaign = desk.draft(type="letter")
    return console(
        "Marketing", f"/admin/campaigns/campaign/{campaign['id']}/change/"
    ), "Send a test"


def test_the_page_follows_a_test_to_its_outcome(hub, tester):
    page, button = tester
    user, gone = hub.user(), hub.user(preferences={"unsubscribed": True})

    for person, outcome in [
        (user, "The provider accepted it"),
        (user, "over a frequency cap. The limit is 1 per"),
        (gone, "Not sent: opted out"),
    ]:
        page.get_by_label("User id").fill(person["id"])
        press(page, button)
        hub.drain()
        expect(page.locator("#content")).to_contain_text(outcome, timeout=15_000)
        assert "on its way" not in page.content()
        assert person["email"] not in page.content()


def test_the_testers_own_address_has_no_cap_opt_in_or_quiet_hours(hub, tester):
    page, _ = tester
    hub.send("letter", hub.user(email=OWN))
    hours = {name[6:]: f"{at:%H:%M}" for name, at in quiet_now().items()}
    offers = {"name": "Offers", "kind": "marketing", "opt_in": ["email"]}
    hub.catalog({"defaults": {"quiet_hours": hours}, "categories": {"offers": offers}})

    for _ in range(2):
        expect(page.get_by_role("button", name="it to me")).to_be_visible(timeout=5000)
        with page.expect_navigation():
            page.get_by_role("button", name="it to me").click()
        hub.drain()
        expect(page.locator("#test-outcome")).to_contain_text("The provider accepted it")

    assert [(m.to, m.subject) for m in hub.sandbox.messages()] == [(OWN, "About hi")] * 3


def test_a_tester_with_no_address_is_told_so(desk, member):
    marketer, campaign = member("Marketing"), desk.draft(type="letter")

    reply = marketer.post(f"/admin/campaigns/campaign/{campaign['id']}/test/", {"to": "me"})

    assert "Your account has no email address" in words(reply)
    assert not Notification.objects.exists()


def test_only_its_tester_follows_a_test(hub, desk, member):
    marketer, campaign = member("Marketing"), desk.draft(type="letter")
    test = f"/admin/campaigns/campaign/{campaign['id']}/test/"
    token = marketer.post(test, {"user": hub.user()["id"]}).url.partition("?test=")[2]
    outcome = f"/admin/templates/template/tests/{token}/outcome/"

    assert "Waiting for a worker" in marketer.text(outcome)
    assert member("Marketing", "other").get(outcome).status_code == 404


def test_a_test_does_not_silence_the_campaign_for_its_user(hub, desk):
    hub.catalog(once=everywhere("offers", channels=["email"], cooldown="1h"))
    (person,), campaign = desk.people(1), desk.draft(type="once")
    desk.do(campaign, "test", {"user_ids": [person.external_id]})
    hub.drain()
    desk.do(campaign, "launch")
    desk.work()

    assert desk.received() == {person.email: 2}
