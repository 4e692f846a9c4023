"""The unsubscribe link and the preference page of a tenant's message."""

import re
from urllib.parse import urlsplit

import pytest

from notifyhub.delivery.send.links import preferences_url
from preferences.models import Recipient
from tests.support.hub import everywhere
from tests.tenants.conftest import OFF, ON, choose, gets

BOX = "categories.offers.email"


@pytest.fixture
def live_server(live_server, settings):
    settings.PUBLIC_URL = live_server.url  # for the links from one page to another
    return live_server


def link(hub, user, type="offer"):
    hub.send(type, user, "email", tenant="acme")
    header = hub.sandbox.messages()[-1].headers["list-unsubscribe"]
    return urlsplit(header.strip("<>"))._replace(scheme="", netloc="").geturl()


def open_settings(page, live_server, tenant):
    path = urlsplit(preferences_url(Recipient.objects.get().pk, tenant)).path
    page.goto(live_server.url + path)
    return page.locator(f'[name="{BOX}"]')


def save(page):
    page.get_by_role("button", name="Save changes").click()
    page.get_by_text("Your changes are saved.").wait_for()


@pytest.mark.parametrize(
    ("sender", "left"), [("hello@acme.example", {"globex", None}), (None, set())]
)
def test_a_mail_clients_button_stops_all_that_comes_from_that_sender(hub, user, sender, left):
    hub.tenant("acme", email_from=sender)

    hub.client.post(link(hub, user), {"List-Unsubscribe": "One-Click"})

    assert gets(hub, user) == left


@pytest.mark.parametrize(
    ("written", "left"),
    [("deals@example.com", set()), ("{{ tenant.email_from }}", {"globex", None})],
)
def test_that_sender_may_be_the_templates(hub, user, written, left):
    email = {"from": written, "subject": "Hi", "text": "Hi"}
    hub.catalog(deal=everywhere("offers", channels=["email"], templates={"en": {"email": email}}))
    hub.tenant("acme", email_from="Acme <hello@acme.example>")

    hub.client.post(link(hub, user, "deal"), {"List-Unsubscribe": "One-Click"})

    assert gets(hub, user) == left


def test_that_sender_is_the_one_that_the_person_saw(hub, user):
    url = link(hub, user)
    hub.tenant("acme", email_from="hello@acme.example")

    hub.client.post(url, {"List-Unsubscribe": "One-Click"})

    assert gets(hub, user) == set()


def test_the_page_names_the_tenant_and_offers_to_stop_everyone(hub, user, live_server, page):
    hub.tenant("acme", name="<b>Acme</b>")
    page.goto(live_server.url + link(hub, user))

    page.get_by_role("button", name="Stop them from <b>Acme</b>").click()
    page.get_by_text("Only those from <b>Acme</b>.").wait_for()
    assert gets(hub, user) == {"globex", None}

    with page.expect_navigation():
        page.get_by_role("button", name="Stop them from everyone").click()
    assert "Acme" not in page.content()
    assert gets(hub, user) == set()


def test_the_link_of_a_deleted_tenant_stops_everyone(hub, user):
    path = urlsplit(link(hub, user)).path
    hub.api("DELETE", "/tenants/acme")

    assert "You are unsubscribed" in hub.client.post(f"{path}?reach=tenant").text
    assert hub.send("offer", user, "email")["reason"] == "opted_out"


def test_a_messages_links_lead_to_its_tenants_page_and_are_masked_in_previews(hub, user):
    hub.tenant("org:a.b@c", name="Odd")
    templates = {"en": {"sms": {"body": "{{ preferences_url }} {{ unsubscribe_url }}"}}}
    hub.catalog(note={"category": "orders", "channels": ["sms"], "templates": templates})
    body = {"type": "note", "user_id": "ada", "tenant": "org:a.b@c"}

    hub.send("note", user, tenant="org:a.b@c")

    settings, leaving = (urlsplit(url).path for url in hub.sandbox.messages()[-1].body.split())
    assert "only for messages from Odd" in hub.client.get(settings).text
    assert "Stop them from Odd" in hub.client.get(leaving).text
    assert not re.search(r"[\w-]{43}", hub.api("POST", "/notifications/preview", body).text)


def test_a_person_undoes_a_tenants_default_on_its_page(hub, user, live_server, page):
    for tenant in ("acme", "globex"):
        hub.tenant(tenant, preferences=OFF)
    box = open_settings(page, live_server, "acme")
    assert not box.is_checked()

    box.check()
    save(page)
    assert gets(hub, user) == {"acme", None}

    page.get_by_role("link", name="Change your settings for all messages").click()
    page.get_by_role("link", name="Acme").wait_for()
    box.uncheck()
    save(page)
    assert gets(hub, user) == set()


def test_a_tenants_page_cannot_undo_a_no_for_everywhere(hub, user, live_server, page):
    choose(hub, user, "acme", ON)
    choose(hub, user, None, OFF | {"paused_until": "2100-01-01T00:00:00Z"})

    box = open_settings(page, live_server, "acme")

    assert (box.is_checked(), box.is_disabled()) == (False, True)
    assert "you turned it off in your settings for all messages" in page.content()
    assert "Paused until" in page.content()
    assert "Resume now" not in page.content()

    choose(hub, user, None, {"unsubscribed": True})
    page.reload()
    assert page.locator("#unsubscribed").is_disabled()
    save(page)
    assert not choose(hub, user, None, {"unsubscribed": False})["unsubscribed"]
    assert not choose(hub, user, "acme", {})["unsubscribed"]


def test_an_old_form_does_not_undo_a_newer_no_in_the_tenant(hub, user, live_server, page):
    hub.tenant("acme", preferences=OFF)
    open_settings(page, live_server, "acme").check()
    choose(hub, user, "acme", OFF)

    page.get_by_role("button", name="Save changes").click()

    page.get_by_text("so we left it off").wait_for()
    assert "acme" not in gets(hub, user)
