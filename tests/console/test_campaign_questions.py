"""Nothing is sent without a question, and what is sent is what it showed."""

from datetime import datetime

import pytest
import time_machine
from playwright.sync_api import expect

from notifyhub.campaigns.models import Campaign
from notifyhub.console.models import AuditEntry
from tests.campaigns.desk import Desk
from tests.console.test_marketing_browser import patient, press  # noqa: F401
from tests.support.hub import everywhere

MONDAYS = {"cron": "0 9 * * 1", "timezone": "Europe/Madrid"}
MONDAY = {"at": "2027-03-01T09:00:00Z"}


@pytest.fixture
def clock(hub):
    """A Friday."""
    with time_machine.travel(datetime.fromisoformat("2027-02-26T12:00Z")) as traveller:
        yield lambda text: traveller.move_to(datetime.fromisoformat(f"{text}Z"))


@pytest.fixture
def desk(hub, clock):
    return Desk(hub)


@pytest.fixture
def visit(console):
    return lambda campaign, page="change": console(
        "Marketing", f"/admin/campaigns/campaign/{campaign['id']}/{page}/"
    )


def sent(desk):
    desk.work()
    return sorted(message.subject for message in desk.hub.sandbox.messages())


def test_editing_a_scheduled_campaign_to_go_now_asks_first(desk, visit):
    desk.people(2)
    campaign = desk.launch(type="letter", schedule=MONDAY)
    page = visit(campaign, "edit")
    page.get_by_label("Send*").select_option("launch")
    page.get_by_label("Text", exact=True).fill("tulips")
    press(page, "Save")

    assert sent(desk) == []
    expect(page.get_by_role("heading", name="to 2 users?")).to_be_visible()
    expect(page.locator("#content")).to_contain_text("Before: On 1 Mar 2027 at 09:00 UTC")
    expect(page.locator("#arrivals")).to_contain_text("at once")
    press(page, "Go back")
    expect(page.get_by_label("Text", exact=True)).to_have_value("tulips")
    assert Campaign.objects.get().schedule == MONDAY

    press(page, "Save")
    press(page, "Launch")
    expect(page.get_by_text("Saved. It is running.")).to_be_visible()
    assert sent(desk) == ["About tulips"] * 2


def test_a_wider_audience_asks_and_a_new_name_does_not(desk, visit):
    desk.people(1, attributes={"plan": "pro"}), desk.people(2)
    pros = {"where": [{"field": "attributes.plan", "op": "eq", "value": "pro"}]}
    campaign = desk.launch(type="letter", schedule=MONDAYS, audience=pros)
    page = visit(campaign, "edit")
    page.get_by_label("Name").first.fill("Weekly")
    press(page, "Save")
    expect(page.locator("#status")).to_have_text("scheduled")

    page.get_by_role("link", name="Edit", exact=True).click()
    page.locator("#rows-audience-where [data-remove]").first.click()
    press(page, "Save")

    expect(page.get_by_role("heading", name="to 3 users?")).to_be_visible()
    assert Campaign.objects.values_list("name", "audience").get() == ("Weekly", pros)


def test_a_form_that_was_opened_before_the_launch_asks_too(desk, visit):
    desk.people(1)
    campaign = desk.draft(type="letter", schedule=MONDAY)
    page = visit(campaign, "edit")
    desk.do(campaign, "launch")
    page.get_by_label("Send*").select_option("launch")
    press(page, "Save and see the forecast")

    assert sent(desk) == []
    expect(page.get_by_role("heading", name="to 1 user?")).to_be_visible()


@pytest.mark.parametrize("change", ["data", "template", "audience"])
def test_a_launch_is_asked_again_if_what_it_showed_has_changed(desk, hub, visit, change):
    desk.people(1)
    campaign = desk.draft(type="letter")
    page = visit(campaign)
    press(page, "Launch")
    if change == "data":
        desk.patch(campaign, data={"text": "other"})
    elif change == "template":
        words = {"en": {"email": {"subject": "About other", "text": "x"}}}
        hub.catalog(letter=everywhere("offers", channels=["email"]) | {"templates": words})
    else:
        desk.people(2)
    press(page, "Launch")

    assert sent(desk) == []
    expect(page.get_by_role("alert")).to_contain_text("Nothing has been done")
    expect(page.locator("#content")).to_contain_text(
        "to 3 users?" if change == "audience" else "About other"
    )
    press(page, "Launch")
    assert sent(desk) == (["About hi"] * 3 if change == "audience" else ["About other"])


@pytest.mark.parametrize(("answer", "messages"), [("send", 1), ("skip", 0)])
def test_a_pause_shows_no_next_run_and_a_missed_one_is_asked_about(
    desk, visit, clock, answer, messages
):
    desk.people(1)
    page = visit(desk.launch(type="letter", schedule=MONDAYS))
    press(page, "Pause")
    expect(page.locator("#status")).to_have_text("paused")
    assert "next run" not in page.locator("#content").inner_text()

    clock("2027-03-01T15:00")
    press(page, "Resume")
    assert sent(desk) == []
    expect(page.locator("#content")).to_contain_text("due on 1 Mar 2027 at 09:00 Europe/Madrid")
    press(page, f"Resume and {answer} it")

    assert len(sent(desk)) == messages
    expect(page.locator("#steering")).to_contain_text("8 Mar 2027 at 09:00 Europe/Madrid")


def test_a_missed_run_that_has_expired_needs_no_question(desk, visit, clock):
    desk.people(1)
    campaign = desk.launch(type="letter", schedule=MONDAYS)
    desk.do(campaign, "pause")
    clock("2027-03-04T15:00")
    page = visit(campaign)
    press(page, "Resume")

    expect(page.locator("#steering")).to_contain_text("09:00 Europe/Madrid expired unstarted")
    assert sent(desk) == []


def test_a_pause_that_changes_nothing_says_so(desk, member):
    campaign = desk.launch(schedule=MONDAYS)
    desk.do(campaign, "pause")
    steer = f"/admin/campaigns/campaign/{campaign['id']}/steer/"

    reply = member("Marketing").post(steer, {"do": "pause"}, follow=True)

    assert not AuditEntry.objects.exists()
    assert "it was paused already" in reply.text


def test_a_time_keeps_its_zone(desk, visit):
    desk.people(1)
    page = visit(desk.draft(type="letter"), "edit")
    page.get_by_label("Send*").select_option("at")
    page.get_by_label("Time zone").select_option("Europe/Madrid")
    page.get_by_label("Date and time").fill("2027-03-01T10:00")
    page.get_by_label("Send nothing after").fill("2027-03-01T18:00")
    press(page, "Save and see the forecast")
    page.get_by_role("link", name="Edit", exact=True).click()

    expect(page.get_by_label("Date and time")).to_have_value("2027-03-01T10:00", timeout=5000)
    expect(page.get_by_label("Time zone")).to_have_value("Europe/Madrid")
    page.get_by_label("Date and time").fill("2027-03-28T02:30")
    press(page, "Save and see the forecast")
    expect(page.locator("#content")).to_contain_text("Clocks in Europe/Madrid skip this time")
    page.get_by_label("Date and time").fill("2027-03-01T11:00")
    press(page, "Save and see the forecast")
    expect(page.locator(".facts").first).to_contain_text("1 Mar 2027 at 18:00 Europe/Madrid")
    expect(page.locator("#arrivals")).to_contain_text("1 Mar 2027 at 11:00 Europe/Madrid")


def test_an_offset_from_the_api_is_shown_and_kept(desk, visit):
    page = visit(desk.draft(schedule={"at": "2027-03-01T10:00:00+05:30"}), "edit")
    expect(page.get_by_label("Time zone")).to_have_value("UTC+05:30", timeout=5000)
    page.get_by_label("Date and time").fill("2027-03-02T10:00")
    press(page, "Save and see the forecast")

    assert Campaign.objects.get().schedule == {"at": "2027-03-02T10:00:00+05:30"}


def test_on_each_users_clock_it_waits_and_can_be_edited_until_the_first_is_due(desk, visit, clock):
    desk.people(1, timezone="Europe/Madrid"), desk.people(1, timezone="America/New_York")
    page = visit(desk.draft(type="letter", schedule={"local_time": "2027-02-26T18:00"}))
    press(page, "Launch")
    press(page, "Launch")

    expect(page.locator("#status")).to_have_text("scheduled", timeout=5000)
    expect(page.locator("#arrivals")).to_have_text(
        "The first person gets it on 26 Feb 2027 at 17:00 UTC, "
        "and the last on 26 Feb 2027 at 23:00 UTC."
    )
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("Text", exact=True).fill("tulips")
    press(page, "Save")
    press(page, "Launch")

    clock("2027-02-26T17:01")
    assert sent(desk) == ["About tulips"]
    expect(page.locator("#progress")).to_contain_text("turn comes on 26 Feb 2027 at 23:00 UTC")


def test_every_page_fits_a_phone(desk, visit):
    desk.people(1), desk.people(1, unsubscribed=True)
    campaign = desk.launch(
        type="offer", name="Spring" * 30, schedule={"local_time": "2027-02-26T09:00"}
    )
    desk.work()
    draft = desk.draft(type="offer", name="Spring" * 30, schedule=MONDAYS)
    cut_off = """() => [...document.querySelectorAll("#content :is(td, p, dd, h2, a, button)")]
        .filter((part) => part.checkVisibility() && part.getBoundingClientRect().right > innerWidth)
        .map((part) => part.outerHTML.slice(0, 80))"""

    for shown, name, button in [
        (campaign, "change", ""),
        (draft, "edit", ""),
        (draft, "change", "Launch"),
        (draft, "change", "Cancel campaign"),
    ]:
        page = visit(shown, name)
        page.set_viewport_size({"width": 390, "height": 800})
        expect(page.get_by_text("Working it out")).to_have_count(0)
        assert page.evaluate(cut_off) == []
        if button:
            press(page, button)
            assert page.evaluate(cut_off) == []
