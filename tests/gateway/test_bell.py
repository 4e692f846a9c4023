"""The JavaScript client, through the sandbox's bell in a real browser."""

from playwright.sync_api import expect

from tests.inbox.test_inbox import say
from tests.support.waiting import wait_for


def test_the_bell_follows_the_inbox_through_a_restart_a_new_token_and_erasure(
    hub, gateway, live_server, page, settings
):
    hub.sandbox.set_public_url(live_server.url, post=False)
    user = hub.user()
    (earlier,) = say(hub, user, "earlier")
    status, count, bodies = (page.locator(found) for found in ("#status", "#count", "#messages p"))
    patient = {"timeout": 30_000}

    page.goto(f"{hub.sandbox.url}/bell#user=nobody&key={hub.key}")
    expect(status).to_have_text("There is no such user.", **patient)
    page.get_by_label("User id").fill(user["id"])
    page.get_by_role("button", name="Open the inbox").click()
    expect(status).to_have_text("Live", **patient)
    (live,) = say(hub, user, "<img src=x> live")
    expect(bodies).to_have_text(["<img src=x> live", "earlier"], **patient)
    expect(count).to_have_text("2")
    wait_for(lambda: hub.standing(earlier) == hub.standing(live) == [("delivered", None)])

    gateway.stop()
    settings.SECRET_KEY = "another, so that the page needs a new token"
    say(hub, user, "missed")
    gateway.start()
    expect(bodies).to_have_text(["missed", "<img src=x> live", "earlier"], **patient)

    page.get_by_role("button", name="Mark read").first.click()
    expect(count).to_have_text("2", **patient)
    page.get_by_role("button", name="Archive").last.click()
    expect(bodies).to_have_text(["missed", "<img src=x> live"], **patient)
    page.get_by_role("button", name="Mark all as read").click()
    expect(count).to_be_hidden(**patient)

    hub.api("DELETE", f"/users/{user['id']}")
    expect(status).to_have_text("This user has been erased.", **patient)
    expect(bodies).to_have_count(0)
