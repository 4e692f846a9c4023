"""Ops' jobs, in a real browser."""

from playwright.sync_api import expect

from notifyhub.delivery.models import Delivery
from tests.console.test_support_browser import press
from tests.monitoring.conftest import sum_up_all
from tests.support.hub import everywhere

DRAWN = """() => [...document.querySelectorAll("canvas")].map(canvas =>
    Chart.getChart(canvas).data.datasets.some(line => line.data.some(value => value > 0)))"""


def test_an_incident_is_seen_contained_and_cleared_up(hub, console, page, settings, live_server):
    settings.FLOWER_URL = "http://127.0.0.1:5555"
    hub.catalog(once=everywhere("orders", retry={"attempts": 1}))
    hub.sandbox.fail("apns", error="ServiceUnavailable", times=2)
    hub.sandbox.fail("apns", error="Unregistered")
    hub.sandbox.fail("sendgrid", status=503)
    for channel in ("push", "push", "email", "push", "push"):
        hub.send("once", hub.user(), channel)
    sum_up_all()
    problems, fetched = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: fetched.append(request.url))
    console("Ops")
    content = page.locator("#content")

    expect(content).to_contain_text("4 in all, most often apns ServiceUnavailable (2).")
    expect(content).to_contain_text("50.0% invalid tokens")
    press(page, "Last day")
    page.wait_for_url("**/?span=24h")
    assert page.evaluate(DRAWN) == [True] * 4
    expect(page.get_by_role("link", name="Flower")).to_have_attribute("href", settings.FLOWER_URL)

    page.get_by_label("Pause apns").click()
    page.get_by_label("Why").fill("Their outage")
    press(page, "Pause")
    expect(page.get_by_text("Paused the provider apns.")).to_be_visible()
    waiting = hub.post("once", hub.user(), "push")
    hub.drain()
    assert hub.standing(waiting) == [("scheduled", "paused")]
    page.get_by_role("link", name="Health").first.click()
    expect(content).to_contain_text("The provider apns is paused by staff:ops: Their outage.")
    press(page, "Resume")
    expect(content).to_contain_text("Resume the provider apns?")
    press(page, "Resume")
    expect(page.get_by_text("Resumed the provider apns.")).to_be_visible()

    page.get_by_role("link", name="Dead letters").first.click()
    pushes = page.get_by_label("By cause").get_by_role("row").filter(has_text="through apns")
    pushes.get_by_role("button", name="Replay").click()
    expect(content).to_contain_text("Replay 2 dead letters?")
    press(page, "Replay")
    expect(page.get_by_text("Replayed 2 dead letters.")).to_be_visible()
    page.get_by_role("link", name="Dead letters").first.click()
    page.locator("input.action-select").check()
    page.locator("select[name=action]").select_option("discard")
    page.get_by_role("button", name="Run").click()
    expect(content).to_contain_text("Discard 1 dead letter?")
    press(page, "Discard")
    expect(page.get_by_text("Discarded 1 dead letter.")).to_be_visible()
    hub.drain()
    statuses = Delivery.objects.order_by("id").values_list("status", flat=True)
    assert list(statuses) == ["sent", "sent", "skipped", "failed", "sent", "sent"]

    page.get_by_role("link", name="Audit log").first.click()
    expect(page.locator(".field-action")).to_have_text(
        ["discarded dead letters", "replayed dead letters", "resumed provider", "paused provider"]
    )
    assert not problems
    assert all(url.startswith(live_server.url) for url in fetched)
