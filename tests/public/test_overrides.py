import pytest
from playwright.sync_api import expect

from preferences.consent import Origin
from preferences.models import ConsentChange
from preferences.suppressions import opt_out, suppress, suppression
from tests.public.conftest import change_elsewhere, consent_log, settings_path

VENDOR = Origin("provider:vendor", "receipt")


@pytest.fixture
def visit(hub, live_server, page):
    """With JavaScript turned off."""
    plain = page.context.browser.new_page(java_script_enabled=False)

    def visit(user):
        plain.goto(live_server.url + settings_path(user))
        return plain

    return visit


def box(page, topic, channel):
    return page.get_by_role("group", name=topic).get_by_role("checkbox", name=channel)


def test_a_stop_is_shown_beside_each_text_that_it_overrules(hub, visit):
    user = hub.user()
    suppress([opt_out("sms", user["phone"], provider="twilio")], VENDOR)
    page = visit(user)
    note = "SMS: not sent, because you replied STOP. To get texts again, reply START."
    expect(box(page, "Orders", "SMS")).to_have_accessible_description(note)
    expect(box(page, "Orders", "Email")).to_have_accessible_description("")
    expect(essential(page)).to_contain_text(note)


def essential(page):
    return page.locator("section", has=page.get_by_role("heading", name="Essential"))


def test_a_stop_is_not_said_to_stop_codes_that_have_a_sender_of_their_own(hub, visit):
    hub.providers("twilio", "codes", codes={"like": "twilio", "kinds": ["critical"]})
    user = hub.user()
    suppress([opt_out("sms", user["phone"], provider="twilio")], VENDOR)
    page = visit(user)
    expect(page.get_by_role("group", name="Orders")).to_contain_text("STOP")
    expect(essential(page)).not_to_contain_text("STOP")
    assert hub.send("alert", user, "sms")["status"] == "sent"


@pytest.mark.parametrize(
    ("profile", "entry", "words", "stops_orders"),
    [
        ({}, {"reason": "bounced"}, "did not arrive", True),
        ({}, {"reason": "complaint", "scope": "marketing"}, "reported as spam", False),
        ({}, {"reason": "unsubscribed", "scope": "marketing"}, "unsubscribed earlier", False),
        ({}, {"reason": "a fraud, we think"}, "stopped writing there", True),
        ({"email_verified": False}, None, "confirm your email", True),
        ({"email": None}, None, "no email address", True),
        ({"preferences": {"unsubscribed": True}}, None, "because you unsubscribed from all", False),
    ],
)
def test_the_page_and_the_rules_agree(hub, visitor, profile, entry, words, stops_orders):
    user = hub.user(**profile)
    if entry:
        suppress([suppression("email", user["email"], **entry)], VENDOR)
    text = visitor.get(settings_path(user)).text
    updates, _, marketing = text.partition("<h2>Marketing</h2>")
    assert words in marketing.partition("</section>")[0]
    assert hub.send("offer", user, "email")["status"] == "skipped"
    assert (words in updates) == stops_orders
    assert (hub.send("order", user, "email")["status"] == "skipped") == stops_orders
    assert "fraud" not in text


def test_choices_survive_a_change_of_language_and_are_saved_only_on_request(hub, visit):
    page = visit(hub.user())
    box(page, "Orders", "SMS").uncheck()
    box(page, "Offers", "SMS").check()
    page.get_by_label("Use quiet hours").check()
    page.get_by_label("Until", exact=True).fill("07:15")
    page.get_by_label("Time zone").select_option("Europe/Madrid")
    page.get_by_label("Pause for a week").check()
    page.get_by_role("link", name="Español").click()

    expect(box(page, "Orders", "SMS")).not_to_be_checked()
    expect(box(page, "Offers", "SMS")).to_be_checked()
    expect(page.get_by_label("Zona horaria")).to_have_value("Europe/Madrid")
    expect(page.get_by_label("Pausar una semana")).to_be_checked()
    expect(page.get_by_role("status")).to_have_text("Tus cambios aún no están guardados.")
    assert not ConsentChange.objects.exists()

    page.get_by_label("Hasta", exact=True).press("Enter")
    expect(page.get_by_role("status")).to_have_text("Hemos guardado tus cambios.")
    saved = dict(consent_log("preference_page"))
    assert saved.pop("paused_until")
    assert saved == {
        "categories.offers.sms": True,
        "categories.orders.sms": False,
        "quiet_hours": "22:00-07:15",
    }


def test_a_change_of_language_does_not_undo_a_newer_opt_out(hub, visit):
    user = hub.user()
    page = visit(user)
    change_elsewhere(hub, user, categories={"offers": {"email": False}})
    page.get_by_role("link", name="Español").click()
    expect(page.get_by_role("status")).to_have_count(0)
    page.get_by_role("button", name="Guardar cambios").click()
    expect(box(page, "Offers", "Correo")).not_to_be_checked()
