"""A double click or a reload does not make a form act again."""

from copy import copy
from datetime import timedelta
from functools import partial

import time_machine
from django.contrib.auth.models import Group
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.models import Notification
from notifyhub.producers.keys import find_key
from notifyhub.producers.models import ApiKey
from tests.campaigns.desk import Desk
from tests.console.conftest import words
from tests.support.dumps import database_url, postgres_tool
from tests.support.forms import filled
from tests.support.races import at_once

NEW_KEY = "/admin/producers/apikey/add/"
SHOP = {"producer": "shop", "scopes": ["send"]}


def double_click(page, name):
    """The first click reaches the server, and the browser shows the answer to the second."""

    def send_twice(route):
        if route.request.method == "POST" and route.request.is_navigation_request():
            cookies = page.context.cookies()
            route.fetch(max_redirects=0)
            page.context.clear_cookies()
            page.context.add_cookies(cookies)
        route.continue_()

    page.route("**/admin/**", send_twice)
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()
    page.unroute("**/admin/**")


def later():
    return time_machine.travel(timezone.now() + timedelta(minutes=5))


def test_a_double_click_and_a_reload_make_one_key_which_is_then_not_shown_again(hub, console):
    page = console("Ops", NEW_KEY)
    page.get_by_label("Producer*").fill("billing")

    double_click(page, "Create")
    secret = page.locator("#secret").inner_text()
    with later():
        page.reload()

    assert list(ApiKey.objects.filter(producer__name="billing")) == [find_key(secret)]
    expect(page.get_by_text("logged as “created API key”")).to_be_visible()
    assert secret not in page.content()
    assert secret not in postgres_tool("pg_dump", database_url()).decode()


def test_a_double_click_makes_one_campaign_and_opens_it(hub, console):
    Desk(hub)
    page = console("Marketing", "/admin/campaigns/campaign/add/")
    page.get_by_label("Name").first.fill("Spring")
    page.get_by_label("Type").select_option("letter")
    page.get_by_label("Text", exact=True).fill("tulips")
    page.get_by_label("Start from").select_option("all")

    double_click(page, page.locator("button[value=save]").inner_text())

    assert [str(campaign.pk) in page.url for campaign in Campaign.objects.all()] == [True]


def test_clicks_that_arrive_together_get_the_same_key(transactional_db, member):
    browser = member("Ops")
    form = filled(browser.get(NEW_KEY)) | SHOP
    tabs = [Client() for _ in range(4)]
    for tab in tabs:
        tab.cookies = copy(browser.cookies)

    answers = at_once(*(partial(tab.post, NEW_KEY, form) for tab in tabs))

    assert ApiKey.objects.count() == 1
    assert len({answer.text for answer in answers}) == 1


def test_a_repeat_gets_the_message_of_the_first_click_once(db, staff):
    path = "/admin/auth/group/add/"
    form = filled(staff.get(path)) | {"name": "Auditors", "permissions": []}

    staff.post(path, form)
    with_first_answer = words(staff.post(path, form, follow=True))
    without_it = words(staff.post(path, form, follow=True))

    assert [text.count("added successfully") for text in (with_first_answer, without_it)] == [1, 1]
    assert Group.objects.filter(name="Auditors").count() == 1


def test_a_form_that_is_opened_again_acts_again(db, member):
    browser = member("Ops")

    for _ in range(2):
        browser.post(NEW_KEY, filled(browser.get(NEW_KEY)) | SHOP)

    assert ApiKey.objects.count() == 2


def test_a_form_that_was_refused_can_be_sent_again_and_then_sends_once(hub, member):
    browser, path = member("Marketing"), f"/admin/campaigns/campaign/{Desk(hub).draft()['id']}"
    token = filled(browser.get(f"{path}/change/"))["csrfmiddlewaretoken"][0]
    form = {"csrfmiddlewaretoken": token, "user": "ada"}

    browser.post(f"{path}/test/", form)
    hub.user("ada")
    browser.post(f"{path}/test/", form)
    with later():
        again = browser.post(f"{path}/test/", form)

    assert Notification.objects.count() == 1
    assert "It has not been done again." in words(again)


def test_an_export_can_be_downloaded_again(hub, member):
    hub.user("ada")
    browser = member("Support")
    person = browser.listed("/admin/preferences/recipient/")[0]
    path = f"/admin/preferences/recipient/{person}/export/"
    form = filled(browser.get(path)) | {"confirmed": "yes"}

    browser.post(path, form)
    with later():
        assert "attachment" in browser.post(path, form)["Content-Disposition"]


def fail(*_, **__):
    raise RuntimeError


def test_a_form_whose_view_fails_and_rolls_back_can_be_sent_again(db, member, monkeypatch):
    browser = member("Ops")
    browser.raise_request_exception = False
    form = filled(browser.get(NEW_KEY)) | SHOP

    with monkeypatch.context() as patched:
        patched.setattr("notifyhub.console.admin.access.keys.ApiKeyAdmin.page_context", fail)
        assert browser.post(NEW_KEY, form).status_code == 500

    assert "Copy the key now" in browser.post(NEW_KEY, form).text
    assert ApiKey.objects.count() == 1


def test_a_form_that_failed_after_it_was_logged_is_not_called_done(hub, member, monkeypatch):
    hub.user("ada")
    browser = member("Support")
    browser.raise_request_exception = False
    person = browser.listed("/admin/preferences/recipient/")[0]
    path = f"/admin/preferences/recipient/{person}/erase/"
    form = filled(browser.get(path)) | {"confirmed": "yes", "user_id": "ada"}
    monkeypatch.setattr("notifyhub.console.admin.support.users.erase_user", fail)

    first, second = browser.post(path, form), browser.post(path, form)

    assert (first.status_code, second.status_code) == (500, 409)
    assert "logged as “erased user”. Then it met an error." in words(second)
