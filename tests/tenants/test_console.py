"""Tenants in the console."""

import pytest
from django.contrib.auth import get_user_model
from playwright.sync_api import expect

from notifyhub.console.admin.ops import pauses
from notifyhub.console.models import AuditEntry
from notifyhub.delivery.models import Delivery, Pause
from preferences.models import Recipient
from tests.campaigns.desk import Desk
from tests.console.conftest import words
from tests.support.forms import submit
from tests.support.hub import everywhere
from tests.tenants.conftest import OFF, choose, gets

TENANTS = "/admin/preferences/tenant/"


def person_page():
    return f"/admin/preferences/recipient/{Recipient.objects.get().pk}"


@pytest.mark.parametrize("role", ["Support", "Marketing", "Ops"])
def test_each_role_finds_a_tenant_and_sees_its_defaults(hub, user, member, role):
    hub.tenant("acme", name="<b>Acme</b>", attributes={"logo": "<i>"}, preferences=OFF)
    hub.api("DELETE", "/tenants/globex")
    browser = member(role)

    assert browser.listed(TENANTS) == browser.listed(TENANTS, q="ACM") == ["acme"]
    page = browser.text(f"{TENANTS}acme/change/")
    assert all(text in page for text in ("<b>Acme</b>", "<i>", "No, by the tenant", "No, opt-in"))
    assert browser.get(f"{TENANTS}globex/change/").status_code == 404
    assert browser.get(f"{TENANTS}%00/change/").status_code == 404
    assert browser.get(TENANTS, {"q": "\0"}).status_code < 500


def test_support_sees_whose_choice_decided_and_changes_it_in_that_tenant(hub, user, console):
    hub.tenant("acme", preferences=OFF)
    hub.send("offer", user, "email", tenant="acme")
    page = console("Support", f"{person_page()}/change/")
    expect(page.locator("#timeline")).to_contain_text("The default of the tenant acme decided.")

    page.get_by_role("link", name="offer", exact=True).click()
    page.get_by_role("link", name="The user's preferences there").click()
    page.get_by_label("Offers by Email").check()
    page.get_by_role("button", name="Review").click()
    expect(page.get_by_text("Change the preferences of ada in acme?").first).to_be_visible()
    page.get_by_role("button", name="Change", exact=True).click()

    expect(page.get_by_text("Offers by Email: yes")).to_be_visible()
    expect(page.get_by_text("categories.offers.email in acme")).to_be_visible()
    assert "in acme" in AuditEntry.objects.get(action="changed preferences").detail
    assert Recipient.objects.get().choices == {}
    assert "acme" in gets(hub, user)


def test_support_is_told_that_a_no_for_everywhere_wins(hub, user, member):
    choose(hub, user, None, OFF)
    browser, form = member("Support"), f"{person_page()}/preferences/"

    assert "Email: turned off for all messages" in browser.text(form, tenant="acme")
    assert {browser.get(form, {"tenant": id}).status_code for id in ("initech", "", "\0")} == {404}


@pytest.mark.parametrize("action", ["test", "test_me"])
def test_the_editor_sends_its_test_in_the_tenant_of_its_preview(hub, user, member, action):
    hub.tenant("acme", email_from="hello@acme.example")
    browser = member("Marketing")
    get_user_model().objects.update(email="mia@example.com")
    typed = {"email-subject": 'From {{ tenant.name | default: "us" }}', "user": "ada", "do": action}

    def tested(**controls):
        page = submit(browser, "/admin/templates/template/order/change/", typed | controls)
        hub.drain()
        return words(page)

    assert "No tenant has this id." in tested(tenant="initech")
    tested(tenant="acme")
    tested(tenant="acme", bare="on")

    branded, bare = hub.sandbox.messages("sendgrid")
    assert (branded.subject, branded.sender) == ("From Acme", "hello@acme.example")
    assert bare.subject == "From us"


def test_a_message_of_a_deleted_tenant_says_so(hub, user, member):
    choose(hub, user, "acme", OFF)
    sent = hub.post("order", user, "sms", tenant="acme")
    hub.api("DELETE", "/tenants/acme")
    browser = member("Support")

    assert "acme (deleted)" in browser.text(f"/admin/delivery/notification/{sent['id']}/change/")
    assert "acme (deleted) Offers by Email: no" in browser.text(f"{person_page()}/change/")


def test_notifications_and_dead_letters_are_listed_and_discarded_by_tenant(hub, user, staff):
    own, other = (hub.post("order", user, "sms", tenant=id) for id in ("acme", None))
    Delivery.objects.update(status="dead", reason="render_error")
    letters, letter = "/admin/delivery/delivery/", own["deliveries"][0]["id"]

    assert staff.listed("/admin/delivery/notification/", tenant="acme") == [own["id"]]
    assert staff.listed(letters, tenant="acme") == [letter]
    staff.act(f"{letters}?tenant=acme", "discard", letter, select_across=1)
    assert [hub.delivery(each)["status"] for each in (own, other)] == ["skipped", "dead"]
    assert staff.get(letters, {"tenant": "\0"}).status_code == 400


def test_ops_pause_any_tenant_from_its_page(hub, user, console, monkeypatch):
    monkeypatch.setattr(pauses, "MOST_TENANTS", 1)
    hub.tenant("z_40:a")
    page = console("Ops", TENANTS)

    page.get_by_role("link", name="z_40:a").click()
    page.get_by_role("link", name="Pause", exact=True).click()
    expect(page.locator("optgroup[label=Tenants] option")).to_have_text(["acme", "z_40:a"])
    page.get_by_role("button", name="Pause", exact=True).click()

    expect(page.get_by_text("Paused the tenant z_40:a.")).to_be_visible()
    assert Pause.objects.get().key == "tenant:z_40:a"


def test_marketing_gives_a_campaign_a_tenant_and_a_copy_keeps_it(hub, user, console):
    desk, templates = Desk(hub), {"en": {"sms": {"body": "{{ tenant.name }} says hi"}}}
    hub.catalog(news=everywhere("offers", channels=["sms"], templates=templates))
    original = desk.draft(tenant="acme")
    page = console("Marketing", f"/admin/campaigns/campaign/add/?copy={original['id']}")
    tenant, save = page.get_by_label("Tenant"), page.get_by_role("button", name="Save").first
    expect(tenant).to_have_value("acme")
    expect(page.get_by_text("Acme says hi").first).to_be_visible()

    tenant.fill("initech")
    save.click()
    expect(page.get_by_text("No such tenant.")).to_be_visible()
    tenant.fill("globex")
    save.click()

    expect(page.locator("dd", has_text="globex")).to_be_visible()
    assert hub.api("GET", "/campaigns").json()["results"][0]["tenant"] == "globex"
