"""What ops see of an incident, in a real browser."""

import pytest
from playwright.sync_api import expect

from notifyhub.delivery.operations import pauses
from notifyhub.monitoring.config import Config
from notifyhub.monitoring.watcher import Watcher
from notifyhub.producers.keys import create_key
from tests.campaigns.desk import Desk
from tests.console.test_support_browser import press
from tests.monitoring.conftest import sum_up_all
from tests.support.hub import everywhere

PAUSES, LETTERS = "/admin/delivery/pause/", "/admin/delivery/delivery/"
OUT_OF_SIGHT = """() => [...document.querySelectorAll("#content :is(a, button, td, .notice)")]
    .filter(each => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth)
    .map(each => each.innerText)"""


def row(page, table, text):
    return page.get_by_role("table", name=table).get_by_role("row").filter(has_text=text)


@pytest.fixture
def outage(hub):
    hub.providers("sendgrid", "smtp", "apns")
    hub.sandbox.outage("sendgrid")
    hub.sandbox.outage("smtp")


def test_the_home_page_counts_what_an_outage_holds(hub, console, outage):
    for _ in range(40):
        hub.post("order", hub.user(), "email")
    hub.drain()

    page = console("Ops")

    expect(row(page, "Queues", "email.high").get_by_role("cell").nth(1)).to_have_text("40")
    waiting = row(page, "Waiting", "A provider to come back")
    expect(waiting).to_contain_text("email.high")
    expect(waiting.get_by_role("cell").nth(1)).to_have_text("40")


def test_each_pause_shows_what_it_holds_and_resuming_says_what_goes(hub, console):
    pauses.pause("producer", "shop", "sam")
    pauses.pause("type", "offer", "sam")
    user = hub.user()
    for type in ["order"] * 60 + ["offer"] * 2:
        hub.post(type, user, "email")
    hub.drain()

    page = console("Ops")
    expect(page.locator(".notice", has_text="producer shop")).to_contain_text("60 waiting")
    expect(page.locator(".notice", has_text="type offer")).to_contain_text("2 waiting")
    expect(row(page, "Waiting", "An operator's pause: producer shop")).to_contain_text("60")

    page.get_by_role("link", name="Pauses").first.click()
    shop = page.get_by_role("row").filter(has_text="Producer shop")
    expect(shop).to_contain_text("60, the oldest for")
    shop.get_by_role("link", name="Resume").click()
    expect(page.locator("#content")).to_contain_text("60 deliveries have been waiting for it")
    expect(page.locator("#content")).to_contain_text("Still paused: type offer.")
    press(page, "Resume")
    expect(page.get_by_text("Resumed the producer shop. 60 deliveries")).to_be_visible()
    hub.drain()
    assert len(hub.sandbox.messages()) == 60


def test_pausing_again_keeps_both_notes_and_says_that_it_was_paused_already(hub, console):
    for note in ("Their outage", "Ticket 4411"):
        page = console("Ops", f"{PAUSES}add/?what=provider:sendgrid")
        page.get_by_label("Why").fill(note)
        press(page, "Pause")

    expect(page.locator("#result_list")).to_contain_text("Their outage staff:ops: Ticket 4411")
    expect(page.get_by_text("was paused already, by staff:ops")).to_be_visible()


def test_pausing_a_provider_says_where_its_messages_go(hub, member):
    hub.providers("sendgrid", "smtp", "apns", "fcm")
    ops = member("Ops")

    def pause(name):
        form = {"confirmed": "yes", "what": f"provider:{name}"}
        return ops.post(f"{PAUSES}add/", form, follow=True).text

    assert "unless smtp is on their route" in pause("sendgrid")
    assert "No other provider is left" in pause("smtp")
    assert "No other provider is left" in pause("apns")


@pytest.mark.parametrize("first", ["paused", "down"])
def test_a_paused_standby_shows_what_resuming_it_would_send(hub, member, first):
    hub.providers("sendgrid", "smtp", "twilio", "vonage")
    standby = pauses.pause("provider", "smtp", "sam")
    unrelated = pauses.pause("provider", "vonage", "sam")
    if first == "paused":
        pauses.pause("provider", "sendgrid", "sam")
    hub.sandbox.outage("sendgrid")
    for _ in range(12):
        hub.post("order", hub.user(), "email")
    hub.drain()
    ops = member("Ops")

    assert "12 waiting for another provider may go" in ops.text("/admin/")
    assert "Provider smtp 12 for another provider" in ops.text(PAUSES)
    assert "12 waiting for another provider may go" in ops.text(f"{PAUSES}{standby.pk}/resume/")
    assert "No delivery has been waiting" in ops.text(f"{PAUSES}{unrelated.pk}/resume/")
    pauses.resume("provider", "smtp")
    hub.hurry()
    hub.drain()
    assert len(hub.sandbox.messages("smtp")) == 12


def test_five_dead_password_resets_show_as_failing_providers_and_an_alert(hub, console, outage):
    hub.catalog(reset=everywhere("security", retry={"attempts": 2}))
    for _ in range(5):
        hub.post("reset", hub.user(), "email")
    hub.drain()
    hub.hurry()
    hub.drain()
    Watcher().look(Config())

    page = console("Ops")

    for name in ("sendgrid", "smtp"):
        expect(row(page, "Providers", name)).to_contain_text("Failing 5 failures in a row")
    expect(row(page, "Providers", "apns")).to_contain_text("Working")
    expect(page.locator("#content").get_by_role("alert")).to_contain_text(
        "A critical message has died: reset. Of this type, the dead-letter queue holds 5"
    )


@pytest.fixture
def incident(hub, outage):
    """A little of everything, under long names."""
    name = "a_type_whose_name_goes_on_" + "and_on_" * 8
    hub.catalog(**{name: everywhere("security", retry={"attempts": 1})})
    desk = Desk(hub)
    desk.people(5)
    desk.launch(name="Spring" * 20, rate="1/s")
    desk.step()
    hub.send(name, hub.user("u" * 200), "email")
    create_key("p" * 100, ["send"])
    pauses.pause("producer", "p" * 100, "staff:ops", "https://status.example.com/" + "x" * 100)
    pause = pauses.pause("type", name, "staff:ops")
    hub.send(name, hub.user(), "email")
    for _ in range(12):
        hub.post("order", hub.user(), "email")
    hub.drain()
    sum_up_all()
    Watcher().look(Config())
    return pause


def test_the_home_page_fits_a_phone_and_puts_queues_before_plots(hub, console, page, incident):
    standby = "sendgrid_standby_in_the_european_region"
    hub.providers("sendgrid", standby, **{standby: {"like": "sendgrid"}})
    page.set_viewport_size({"width": 390, "height": 800})
    console("Ops")

    assert page.evaluate(OUT_OF_SIGHT) == []
    assert page.get_by_role("cell", name="Spring" * 20, exact=True).bounding_box()["width"] > 200
    queues, plot = page.get_by_role("table", name="Queues"), page.locator(".plot").first
    assert queues.bounding_box()["y"] < plot.bounding_box()["y"]


def test_the_other_pages_fit_a_phone(console, page, incident):
    page.set_viewport_size({"width": 390, "height": 800})
    resume = f"{PAUSES}{incident.pk}/resume/"
    for path in (PAUSES, f"{PAUSES}add/", resume, LETTERS):
        assert console("Ops", path).evaluate(OUT_OF_SIGHT) == [], path

    row(page, "By cause", "sendgrid").get_by_role("button", name="Discard").click()
    expect(page.get_by_text("Discard 1 dead letter?").first).to_be_visible()
    assert page.evaluate(OUT_OF_SIGHT) == []
    page.go_back()
    page.locator("#result_list a").first.click()
    expect(page.get_by_text("In the dead-letter queue")).to_be_visible()
    assert page.evaluate(OUT_OF_SIGHT) == []
