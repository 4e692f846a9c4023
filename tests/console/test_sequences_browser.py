"""A sequence from its first step to a stopped run, in a browser, by Marketing and by Support."""

import pytest
from playwright.sync_api import expect

from notifyhub.catalog.models import SequenceEntry
from tests.console.test_marketing_browser import logged, patient, press  # noqa: F401
from tests.support.hub import everywhere


@pytest.fixture
def complaints(page):
    found = []
    page.on("console", lambda said: "Content Security" in said.text and found.append(said.text))
    page.on("pageerror", lambda error: found.append(error.message))
    return found


def by_keyboard(page, name):
    """Tab to a button, and press it."""
    button = page.get_by_role("button", name=name, exact=True)
    for _ in range(200):
        if button.evaluate("button => button === document.activeElement"):
            with page.expect_navigation():
                return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {name}.")


def test_marketing_builds_a_sequence_and_pauses_it(hub, console, complaints):
    hub.catalog(last_call=everywhere("offers"))
    hub.event("cart_left", hub.user())
    page = console("Marketing", "/admin/catalog/sequenceentry/add/")

    def step(number):
        return page.get_by_role("group", name=f"{number}.")

    expect(page.locator("#event-names option")).to_have_attribute("value", "cart_left")
    page.get_by_label("Name").fill("cart")
    page.get_by_label("Starts on").fill("cart_left")
    page.get_by_label("One run for each").fill("cart_id")
    page.get_by_label("Event", exact=True).last.fill("bought")
    page.get_by_label("Event", exact=True).last.fill("emptied")  # the row that has just appeared
    page.get_by_label("Goal").fill("bought")
    step(1).get_by_label("Unit").select_option("hours")
    step(2).get_by_label("Type").select_option("offer")

    by_keyboard(page, "Add a send as step 3")
    expect(step(3).get_by_label("Type")).to_be_focused()
    page.keyboard.type("last")
    step(3).get_by_text("Conditions").click()
    step(3).get_by_label("After an earlier message").select_option("clicked")
    step(3).get_by_label("Field").first.fill("plan")
    step(3).get_by_label("Test").first.select_option("is not")
    step(3).get_by_label("Value").first.fill("free")
    by_keyboard(page, "Save")
    expect(page.locator("#problems")).to_be_focused()
    expect(step(3)).to_contain_text("This needs a wait before it")

    by_keyboard(page, "Add a wait as step 4")
    expect(step(4).get_by_label("How long")).to_be_focused()
    page.keyboard.type("Until")
    expect(step(4).get_by_label("Unit")).to_be_hidden()
    step(4).get_by_label("On the person's clock").fill("10:00")
    by_keyboard(page, "Move step 4 up")
    expect(page.get_by_role("button", name="Move step 3 up")).to_be_focused()
    by_keyboard(page, "Add a send as step 1")
    by_keyboard(page, "Remove step 1")
    expect(page.get_by_role("button", name="Add a wait as step 1")).to_be_focused()
    by_keyboard(page, "Save")

    where = [{"field": "attributes.plan", "op": "ne", "value": "free"}]
    assert SequenceEntry.objects.get(section="sequence").definition == {
        "start_on": "cart_left",
        "stop_on": ["bought", "emptied"],
        "key": "{{ data.cart_id }}",
        "goal": {"event": "bought", "within": "3d"},
        "steps": [
            {"wait": "1h"},
            {"send": "offer"},
            {"wait": {"until": "10:00"}},
            {"send": "last_call", "unless": "clicked", "where": where},
        ],
    }
    hub.event("cart_left", hub.user(), data={"cart_id": 1})
    by_keyboard(page, "Pause")
    expect(page.locator("#status")).to_have_text("paused")
    expect(page.locator("#steps .tallies dd").first).to_have_text("1")
    page.get_by_role("link", name="Resume").click()
    press(page, "Resume")
    expect(page.locator("#status")).to_have_text("on")
    assert logged() == ["added sequence", "paused sequence", "resumed sequence"]
    assert complaints == []


def test_support_follows_a_run_to_its_message_and_stops_it(hub, console, complaints):
    steps = [{"send": "offer"}, {"wait": "1d"}, {"send": "offer"}]
    hub.catalog({"sequences": {"cart": {"start_on": "cart_left", "steps": steps}}})
    hub.event("cart_left", hub.user("ada"))
    hub.advance()
    hub.drain()
    page = console("Support", "/admin/delivery/notification/search/?q=ada")

    expect(page.locator("#events")).to_contain_text("cart_left")
    page.locator("#runs").get_by_role("link", name="offer").click()
    page.get_by_role("link", name="a run of cart").click()
    expect(page.locator("[aria-current=step]")).to_contain_text("Wait 1 day")
    page.get_by_role("link", name="ada", exact=True).click()
    page.get_by_role("link", name="Stop cart").click()
    press(page, "Stop it")

    expect(page.locator("#steering")).to_contain_text("by staff:support")
    assert logged() == ["stopped sequence run"]
    assert complaints == []
