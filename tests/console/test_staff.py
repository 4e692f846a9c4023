"""Shutting a member of staff out, and never the last administrator."""

from functools import partial

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from notifyhub.console.models import Staff
from tests.console.conftest import words
from tests.support.races import at_once

STAFF = "/admin/console/staff/"
FLAGS = ("is_active", "is_staff", "is_superuser")
REFUSAL = "This would remove the last administrator"


def save(browser, name, **changes):
    """The account's form as it stands, but for these boxes."""
    account = Staff.objects.get(username=name)
    flags = {flag: getattr(account, flag) for flag in FLAGS} | changes
    form = {"username": name, "date_joined_0": "2026-01-01", "date_joined_1": "09:00"}
    form |= {flag: "on" for flag, ticked in flags.items() if ticked}
    form["groups"] = [group.pk for group in account.groups.all()]
    return browser.post(f"{STAFF}{account.pk}/change/", form)


def administrators():
    found = Staff.objects.filter(**dict.fromkeys(FLAGS, True))
    return [one.username for one in found if one.has_usable_password()]


@pytest.mark.parametrize("flag", ["is_active", "is_staff"])
def test_a_session_does_not_come_back_with_the_account(console, staff, member, flag):
    page, colleague = console("Support"), member("Ops")

    for ticked in (False, True):
        assert save(staff, "support", **{flag: ticked}).status_code == 302
    page.reload()

    assert "/admin/login/" in page.url
    assert colleague.get("/admin/").status_code == 200


def test_a_session_from_before_a_deactivation_in_the_database_ends_too(db, staff, member):
    support = member("Support")
    Staff.objects.filter(username="support").update(is_active=False)

    save(staff, "support", is_active=True)

    assert support.get("/admin/").status_code == 302


def test_another_edit_leaves_the_session(db, staff, member):
    support = member("Support")

    assert save(staff, "support").status_code == 302

    assert support.get("/admin/").status_code == 200


def test_the_last_administrator_is_told_why_they_stay(console):
    page = console("Ops")
    Staff.objects.update(is_superuser=True)
    page.goto(f"{page.url}console/staff/{Staff.objects.get().pk}/change/")

    page.get_by_label("Active", exact=True).uncheck()
    page.get_by_role("button", name="Save", exact=True).click()

    expect(page.get_by_text(REFUSAL)).to_be_visible()
    assert administrators() == ["ops"]


REMOVALS = {
    **{
        flag: lambda browser, pk, flag=flag: save(browser, "sam", **{flag: False}) for flag in FLAGS
    },
    "delete": lambda browser, pk: browser.post(
        f"{STAFF}{pk}/delete/", {"post": "yes"}, follow=True
    ),
    "action": lambda browser, pk: browser.act(STAFF, "delete_selected", pk, post="yes"),
    "password": lambda browser, pk: browser.post(
        f"{STAFF}{pk}/password/", {"usable_password": "false", "unset-password": "1"}
    ),
}


@pytest.mark.parametrize("way", REMOVALS)
def test_an_administrator_can_go_only_if_another_can_log_in(db, staff, way):
    remove = partial(REMOVALS[way], staff, Staff.objects.get().pk)
    Staff.objects.create(username="left", is_staff=True, is_superuser=True, is_active=False)
    Staff.objects.create_superuser("no-password")

    assert REFUSAL in words(remove())
    assert administrators() == ["sam"]

    Staff.objects.create(username="kim", is_staff=True, is_superuser=True)
    remove()
    assert administrators() == ["kim"]


def test_two_administrators_cannot_both_leave_at_once(transactional_db, staff, member):
    kim = member("Ops", "kim")
    Staff.objects.update(is_superuser=True)
    pairs = ((staff, "sam"), (kim, "kim"))

    at_once(*(partial(save, browser, name, is_superuser=False) for browser, name in pairs))

    assert len(administrators()) == 1


def test_no_permission_lets_someone_raise_themselves(db, log_in, staff):
    helper = log_in("change_staff", "add_staff", "change_group")
    name, group = "change_staff-add_staff-change_group", Group.objects.create(name="Helpers")
    password = dict.fromkeys(["password1", "password2"], "correct horse battery")

    answers = [
        save(helper, name, is_superuser=True),
        helper.post(f"{STAFF}{Staff.objects.get(username='sam').pk}/password/", password),
        helper.post(f"{STAFF}add/", {"username": "second"} | password),
        helper.post(f"/admin/auth/group/{group.pk}/change/", {"name": "Everything"}),
    ]

    assert [answer.status_code for answer in answers] == [403] * 4


@pytest.mark.parametrize("width", [390, 1280])
def test_an_account_s_form_fits_the_window(console, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    console("Ops")
    Staff.objects.update(is_superuser=True)
    console("Ops", f"{STAFF}{Staff.objects.get().pk}/change/")
    expect(page.get_by_text("Chosen groups")).to_be_visible()

    assert page.evaluate("document.documentElement.scrollWidth") == width
