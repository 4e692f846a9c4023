"""The bell follows marks, cancels and expiries, with its socket and without."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from tests.inbox.test_inbox import say


@pytest.fixture
def user(hub):
    return hub.user()


@pytest.fixture
def bell(hub, gateway, live_server, page, user):
    def bell(more=""):
        expect.set_options(timeout=30_000)
        hub.sandbox.set_public_url(live_server.url, post=False)
        page.goto(f"{hub.sandbox.url}/bell#user={user['id']}&key={hub.key}{more}")
        expect(page.locator("#status")).to_have_text("Live")
        return page.locator("#count"), page.locator("#messages p")

    return bell


def test_a_cancelled_offer_leaves_an_open_bell(hub, user, bell):
    _, offer = say(hub, user, "welcome", "a trip", type="ride")
    count, bodies = bell()
    expect(count).to_have_text("2")

    hub.api("POST", f"/notifications/{offer['id']}/cancel")

    expect(bodies).to_have_text(["welcome"])
    expect(count).to_have_text("1")


def test_the_bell_follows_while_its_socket_is_down(hub, gateway, page, user, bell):
    offer, *_ = say(hub, user, "offer", "a", "b", "c")
    count, bodies = bell()
    gateway.stop()
    expect(page.locator("#status")).to_have_text("Connecting")

    page.get_by_role("button", name="Mark read").first.click()
    expect(count).to_have_text("3")
    page.get_by_role("button", name="Archive").nth(1).click()
    expect(bodies).to_have_text(["c", "a", "offer"])
    expect(count).to_have_text("2")

    hub.api("POST", f"/notifications/{offer['id']}/cancel")
    say(hub, user, "new")
    expect(bodies).to_have_text(["new", "c", "a"])
    page.get_by_role("button", name="Mark all as read").click()
    expect(count).to_be_hidden()

    gateway.start()
    expect(page.locator("#status")).to_have_text("Live")
    say(hub, user, "live")
    expect(bodies).to_have_text(["live", "new", "c", "a"])
    expect(count).to_have_text("1")


def test_older_pages_stay_and_follow_too(hub, gateway, page, user, bell):
    oldest, *_ = say(hub, user, *map(str, range(120)))
    count, bodies = bell()
    while page.locator("#more").is_visible():
        shown = bodies.count()
        page.locator("#more").click()
        expect(bodies).not_to_have_count(shown)
    gateway.stop()
    hub.api("POST", f"/notifications/{oldest['id']}/cancel")

    page.get_by_role("button", name="Mark read").first.click()

    expect(count).to_have_text("118")
    expect(bodies).to_have_count(119)


def test_a_mark_shows_although_the_socket_has_died_unnoticed(hub, page, user, bell):
    say(hub, user, "a", "b")
    greetings = ['{"type": "ready", "unread_count": 2}']
    page.route_web_socket("**/socket?*", lambda line: greetings and line.send(greetings.pop()))
    count, _ = bell()

    page.get_by_role("button", name="Mark read").first.click()

    expect(count).to_have_text("1")


def test_an_expiry_lowers_the_count_with_no_network(hub, gateway, page, user, bell):
    say(hub, user, "stays")
    say(hub, user, "offer", type="ride")
    count, bodies = bell()
    page.clock.install()
    page.route("**/api/v1/**", lambda route: route.abort())
    page.clock.set_system_time(timezone.now() + timedelta(minutes=4))
    gateway.stop()

    expect(bodies).to_have_text(["stays"])
    expect(count).to_have_text("1")


def test_a_new_token_for_another_tenant_replaces_what_the_bell_holds(
    hub, gateway, page, user, bell, settings
):
    hub.tenant("acme")
    say(hub, user, "own")
    for text in ("first", "second"):
        hub.send("note", user, tenant="acme", data={"text": text})
    count, bodies = bell()
    expect(bodies).to_have_text(["own"])

    def renew_for(tenant):
        settings.SECRET_KEY += ", so that the page needs a new token"
        grant = hub.token(user, tenant=tenant)
        page.route("**/bell/token", lambda route: route.fulfill(json=grant))

    renew_for("acme")
    page.get_by_role("button", name="Mark all as read").click()
    expect(bodies).to_have_text(["second", "first"])
    expect(page.locator("#status")).to_have_text("Live")
    hub.send("note", user, tenant="acme", data={"text": "third"})
    expect(count).to_have_text("3")

    say(hub, user, "a", "b", "c")  # so that the number from acme's inbox is not ahead of this one
    renew_for(None)
    gateway.stop()
    gateway.start()
    expect(bodies).to_have_text(["c", "b", "a", "own"])


def test_a_tenants_bell_ends_when_the_tenant_is_deleted(hub, page, user, bell):
    hub.tenant("acme")
    hub.send("note", user, tenant="acme")
    _, bodies = bell("&tenant=acme")
    expect(bodies).to_have_text(["hi"])

    hub.api("DELETE", "/tenants/acme")

    expect(page.locator("#status")).to_have_text("This user or tenant is gone.")
    expect(bodies).to_have_count(0)
