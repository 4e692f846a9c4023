"""Logging in leads home, and every error is a page of the console."""

import pytest
from django.contrib import admin
from django.db import OperationalError, connection
from django.test import Client
from playwright.sync_api import expect

from notifyhub.console.models import Staff
from preferences.models import Recipient
from tests.console.conftest import words


@pytest.mark.parametrize(
    ("opened", "reached"),
    [
        ("/admin/login/", "/admin/"),
        ("/admin/login/?next=https://elsewhere.example/", "/admin/"),
        ("/admin/auth/group/", "/admin/auth/group/"),
    ],
)
def test_logging_in_leads_home_or_to_the_page_asked_for(
    live_server, page, settings, opened, reached
):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
    Staff.objects.create_superuser("kim", password="correct horse")
    page.goto(live_server.url + opened)
    page.get_by_label("Username").fill("kim")
    page.get_by_label("Password").first.fill("correct horse")

    page.get_by_role("button", name="Log in").click()

    expect(page).to_have_url(live_server.url + reached)


def test_each_error_has_the_menu_and_says_what_happened(hub, console, live_server):
    hub.user("ada")
    erased = Recipient.objects.get().pk
    hub.api("DELETE", "/users/ada")
    page = console("Support")

    for path, status, said in (
        ("producers/apikey/", 403, "An administrator can give you the permission"),
        (f"preferences/recipient/{erased}/change/", 404, "erased"),
        ("no/such/page/", 404, "The address may be wrong"),
        ("preferences/suppression/?address__startswith=a", 400, "is malformed"),
        ("logout/", 405, "Nothing was done"),
    ):
        assert page.goto(f"{live_server.url}/admin/{path}").status == status, path
        expect(page.locator("#content")).to_contain_text(said)
        expect(page.get_by_role("link", name="Suppressions")).to_be_visible()


def test_a_form_from_an_earlier_login_says_what_to_do(console):
    page = console("Ops", "/admin/producers/apikey/add/")
    page.get_by_label("Producer*").fill("billing")
    page.context.clear_cookies(name="csrftoken")

    page.get_by_role("button", name="Create").click()

    expect(page.locator("#content")).to_contain_text("Go back, reload the page and try again")


def test_a_stranger_s_error_shows_no_menu(db):
    refused = Client(enforce_csrf_checks=True).post("/admin/login/", {"username": "kim"})

    assert refused.status_code == 403
    assert "This form is out of date" in words(refused)
    assert "nav-sidebar" not in refused.text


def test_a_bug_is_a_page_of_the_console_that_does_not_quote_it(db, staff, monkeypatch):
    def fail(*_):
        raise RuntimeError("a private matter")

    monkeypatch.setattr(admin.site._registry[Staff], "get_queryset", fail)
    staff.raise_request_exception = False

    response = staff.get("/admin/console/staff/")

    assert response.status_code == 500
    assert "Something went wrong" in words(response)
    assert "Suppressions" in words(response)
    assert "a private matter" not in response.text


def test_there_is_a_page_while_the_database_is_away(db, staff):
    def refuse(*_):
        raise OperationalError

    staff.raise_request_exception = False

    with connection.execute_wrapper(refuse):
        response = staff.get("/admin/")

    assert response.status_code == 500
    assert "The database is not answering" in words(response)
