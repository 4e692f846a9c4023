"""An edit of the catalog that would reach people who said no needs an administrator's yes."""

import pytest
from playwright.sync_api import expect

from notifyhub.catalog.applying import dump
from notifyhub.catalog.models import Entry
from notifyhub.console.models import AuditEntry, Staff
from tests.console.conftest import words
from tests.support.forms import submit
from tests.support.hub import everywhere

OFFERS = "/admin/preferences/category/offers/change/"
CATEGORIES = {
    "offers": {"name": "Offers", "kind": "marketing", "opt_in": ["sms"]},
    "deals": {"name": "Deals", "kind": "marketing", "opt_in": ["sms"]},
}


def type_page(key):
    return f"/admin/catalog/typeentry/{Entry.objects.get(section='type', key=key).pk}/change/"


@pytest.fixture
def left(hub):
    """Two unsubscribed from everything, one from Offers by email, one complained, one did not."""
    hub.catalog({"categories": CATEGORIES}, nudge=everywhere("offers", channels=["push"]))
    hub.user(preferences={"categories": {"offers": {"email": False}}})
    complaint = {"channel": "email", "address": hub.user()["email"], "scope": "marketing"}
    hub.api("POST", "/suppressions", complaint)
    hub.user(preferences={"categories": {"offers": {"sms": True}}})
    hub.user(preferences={"unsubscribed": True})
    return hub.user(preferences={"unsubscribed": True})


def test_marketing_is_refused_and_an_administrator_is_asked(hub, left, console):
    page = console("Marketing", OFFERS)
    page.get_by_label("Kind").select_option("transactional")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Only an administrator")).to_contain_text("overrule 3 opt-outs")

    Staff.objects.update(is_superuser=True)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("This would overrule 3 opt-outs (1 on the supp")).to_be_visible()
    expect(page.get_by_text("kind from marketing to transactional")).to_be_visible()
    assert hub.send("offer", left, "email")["reason"] == "opted_out"

    page.get_by_role("button", name="Overrule and save").click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    assert hub.send("offer", left, "email")["status"] == "sent"
    assert [(e.action, e.detail) for e in AuditEntry.objects.order_by("id")] == [
        ("overruled opt-outs", "offers: chose to overrule 3 opt-outs (1 on the suppression list)"),
        ("changed category", "Offers: kind from marketing to transactional"),
    ]


@pytest.mark.parametrize(
    ("type", "change", "said"),
    [
        (None, {"opt_in": []}, "overrule 0 opt-outs and reach 2 people who never opted in."),
        ("offer", {"category": "deals"}, "overrule 1 opt-out."),
        ("nudge", {"category": "orders"}, "overrule 2 opt-outs."),
        ("offer", {"category": "orders"}, "overrule 4 opt-outs (1 on the suppression list) and"),
    ],
)
def test_other_edits_that_overrule(left, member, staff, type, change, said):
    page, before = type_page(type) if type else OFFERS, dump()

    refusal, question = submit(member("Marketing"), page, change), submit(staff, page, change)

    assert f"since it would {said}" in words(refusal)
    assert f"This would {said}" in words(question)
    submit(member("Marketing"), page, change | {"confirmed": "yes"})
    assert dump() == before
    assert submit(staff, question, {"confirmed": "yes"}).status_code == 302
    assert dump() != before


def test_a_looser_kind_needs_an_administrator_before_anyone_has_opted_out(hub, member):
    refusal = submit(member("Marketing"), OFFERS, {"kind": "transactional"})

    assert "Only an administrator" in words(refusal)


def test_making_a_category_critical_overrules_every_choice(left, staff):
    question = submit(staff, OFFERS, {"kind": "critical", "opt_in": []})

    assert "overrule 4 opt-outs" in words(question)


def test_edits_that_overrule_nobody_are_saved_at_once(left, member):
    browser = member("Marketing")

    for page, change in (
        (type_page("nudge"), {"category": "deals"}),  # the one who chose did so for email
        (OFFERS, {"name": "Bargains", "opt_in": ["sms", "push"]}),
        ("/admin/preferences/category/orders/change/", {"kind": "marketing"}),
    ):
        assert submit(browser, page, change).status_code == 302, change


def test_a_no_in_a_tenant_counts_as_an_opt_out(hub, left, console):
    hub.tenant("acme")
    hub.api("PATCH", f"/users/{hub.user()['id']}/preferences?tenant=acme", {"unsubscribed": True})
    page = console("Marketing", OFFERS)

    page.get_by_label("Kind").select_option("transactional")
    page.get_by_role("button", name="Save", exact=True).click()

    expect(page.get_by_text("Only an administrator")).to_contain_text("overrule 4 opt-outs")
