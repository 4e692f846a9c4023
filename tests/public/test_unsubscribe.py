import json
import re
from urllib.parse import urlsplit

import pytest

from notifyhub.delivery.models import Delivery, Event, Notification
from notifyhub.delivery.send import links
from preferences.models import Category, ConsentChange, Suppression
from tests.public.conftest import consent_log, settings_path
from tests.support.hub import everywhere

ONE_CLICK = {"List-Unsubscribe": "One-Click"}
FORM = "application/x-www-form-urlencoded"
OPT_OUT = [("categories.offers.email", False)]


def restart():
    links.link_key.cache_clear()
    links._signer.cache_clear()


def link_in_offer(hub, user=None, **fields):
    hub.send("offer", user, "email", **fields)
    return urlsplit(hub.sandbox.messages()[-1].headers["list-unsubscribe"].strip("<>")).path


@pytest.mark.parametrize("vendor", ["sendgrid", "smtp"])
def test_one_click_from_the_email_stops_that_marketing_and_nothing_else(
    hub, visitor, settings, vendor
):
    hub.providers("apns", vendor)
    user = hub.user()
    hub.send("offer", user, "email")
    (email,) = hub.sandbox.messages(vendor)
    if vendor == "smtp":
        headers = dict(re.findall(r"(?m)^(List-[\w-]+):\s+(\S+)", email.raw))
    else:
        headers = json.loads(email.raw)["headers"]
    assert headers["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    url = re.fullmatch(r"<([\w:/.-]{120,})>", headers["List-Unsubscribe"])[1]
    assert url.startswith(f"{settings.PUBLIC_URL}/unsubscribe/")
    path = urlsplit(url).path

    assert "Unsubscribe?" in visitor.get(path).text
    assert visitor.head(path).status_code == 200
    assert not ConsentChange.objects.exists()

    for reply in (
        visitor.post(path, ONE_CLICK),
        visitor.post(path, "List-Unsubscribe=One-Click", FORM),
    ):
        assert (reply.status_code, dict(reply.cookies)) == (200, {})
        assert "You are unsubscribed" in reply.text
    assert consent_log("one_click") == OPT_OUT
    assert ConsentChange.objects.get().actor == "user"
    assert Event.objects.get(result="unsubscribed").kind == "receipt"
    assert Delivery.objects.get().status == "sent"

    assert hub.send("offer", user, "email")["reason"] == "opted_out"
    assert hub.send("offer", user, "push")["status"] == "sent"
    for essential in ("alert", "order"):
        assert hub.send(essential, user, "email")["status"] == "sent"
        assert "list-unsubscribe" not in hub.sandbox.messages(vendor)[-1].headers


def test_a_link_outlives_the_secret_key_and_its_delivery(hub, visitor, settings):
    restart()  # an earlier test's key is no longer in the database
    path = link_in_offer(hub, hub.user())
    for model in (Event, Delivery, Notification):
        model.objects.all().delete()
    settings.SECRET_KEY = "another" * 8
    restart()
    assert visitor.post(path, ONE_CLICK).status_code == 200
    assert consent_log("one_click") == OPT_OUT


@pytest.mark.parametrize("case", ["no user", "erased user", "removed category"])
def test_with_no_setting_to_turn_off_the_address_is_suppressed(hub, visitor, case):
    address = "ana@example.com"
    user = None if case == "no user" else hub.user(email=address)
    path = link_in_offer(hub, user, **({} if user else {"to": {"email": address}}))
    if case == "erased user":
        hub.api("DELETE", f"/users/{user['id']}")
    if case == "removed category":
        Category.objects.filter(key="offers").update(key="deals")
    for _ in range(2):
        assert "All marketing" in visitor.post(path, ONE_CLICK).text
    assert consent_log("one_click") == [("suppression.email.marketing", "unsubscribed")]
    assert Suppression.objects.get().address == ""
    Category.objects.filter(key="deals").update(key="offers")
    newcomer = hub.user(email=address)
    assert hub.send("offer", newcomer, "email")["reason"] == "suppressed"
    assert hub.send("alert", newcomer, "email")["status"] == "sent"


def test_a_link_in_an_sms_turns_off_sms(hub, visitor):
    templates = {"en": {"sms": {"body": "{{ unsubscribe_url }}"}}}
    hub.catalog(update=everywhere("orders", channels=["sms"], templates=templates))
    hub.send("update", hub.user())
    visitor.post(urlsplit(hub.sandbox.messages()[0].body).path)
    assert consent_log("one_click") == [("categories.orders.sms", False)]


def test_a_category_that_became_critical_is_not_said_to_be_off(hub, visitor):
    path = link_in_offer(hub, hub.user())
    Category.objects.filter(key="offers").update(kind="critical")
    assert "always on" in visitor.post(path, ONE_CLICK).text
    assert not ConsentChange.objects.exists()


def test_only_the_current_address_is_led_to_the_users_settings(hub, visitor):
    user = hub.user()
    path = link_in_offer(hub, user)
    assert settings_path(user) in visitor.get(path).text
    hub.user(user["id"], email="moved@example.com")
    assert "/preferences/" not in visitor.get(path).text


def test_a_damaged_link_gets_a_clear_page_and_changes_nothing(hub, visitor):
    user = hub.user()
    path = link_in_offer(hub, user)
    other_purpose = settings_path(user).replace("preferences", "unsubscribe")
    for bad in (path[:-1], f"{path}/", f"{path}ñ", path.replace("offers", "orders"), other_purpose):
        for reply in (visitor.get(bad), visitor.post(bad, ONE_CLICK)):
            assert reply.status_code == 404
            assert "This link does not work" in reply.text
    assert not ConsentChange.objects.exists()
