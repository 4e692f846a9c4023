import pytest
from django.contrib.auth.models import Group, Permission
from playwright.sync_api import expect

from notifyhub.catalog.models import Entry
from notifyhub.console.models import AuditEntry, Staff
from preferences.models import Recipient
from tests.campaigns.desk import Desk
from tests.support.forms import filled, submit

pytestmark = pytest.mark.django_db
GROUPS = "/admin/auth/group/"


def logged():
    return list(AuditEntry.objects.order_by("id").values_list("actor", "action", "detail"))


def test_what_djangos_own_forms_change_is_logged(staff):
    for name in "abc":
        staff.post(f"{GROUPS}add/", {"name": name})
    a, b, c = Group.objects.filter(name__in=list("abc")).order_by("name")
    staff.post(f"{GROUPS}{a.pk}/change/", {"name": "d"})
    staff.act(GROUPS, "delete_selected", b.pk, c.pk)  # not confirmed
    staff.act(GROUPS, "delete_selected", a.pk, post="yes")
    staff.act(GROUPS, "delete_selected", b.pk, c.pk, post="yes")

    assert logged() == [
        *(("sam", "added group", name) for name in "abc"),
        ("sam", "changed group", "d: Name from a to d"),
        *(("sam", "deleted group", name) for name in "dbc"),
    ]


def test_changing_ones_own_password_is_logged_and_a_refused_try_is_not(client, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
    client.force_login(Staff.objects.create_user("kim", password="old", is_staff=True))
    new = dict.fromkeys(["new_password1", "new_password2"], "correct horse battery")
    for old in ("wrong", "old"):
        client.post("/admin/password_change/", new | {"old_password": old})
    assert logged() == [("kim", "changed own password", "")]


def test_a_change_of_groups_says_from_what_to_what(console, live_server, member):
    page = console("Ops")
    Staff.objects.update(is_superuser=True)
    page.goto(f"{page.url}console/staff/{member('Support', 'kim').user.pk}/change/")

    page.locator("#id_groups_from").get_by_text("Ops").dblclick()
    page.get_by_label("First name").fill("Kim")
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    page.goto(f"{live_server.url}/admin/console/auditentry/")

    said = "kim: First name from nothing to Kim; Groups from Support to Ops, Support"
    expect(page.locator("#result_list")).to_contain_text(said)


def test_of_a_long_list_the_log_names_what_came_and_went(staff):
    held = list(Permission.objects.order_by("pk")[:12])
    group = Group.objects.create(name="Auditors")
    group.permissions.set(held[:-1])

    form = {"name": "Auditors", "permissions": [one.pk for one in held[1:]]}
    staff.post(f"{GROUPS}{group.pk}/change/", form)

    assert logged()[0][2] == f"Auditors: Permissions lost {held[0]}; Permissions gained {held[-1]}"


def test_a_new_password_is_logged_without_its_value(staff, member, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
    new = dict.fromkeys(["password1", "password2"], "correct horse battery")

    staff.post(f"/admin/console/staff/{member('Ops').user.pk}/password/", new)

    assert logged() == [("sam", "changed staff member", "ops: Changed password.")]


@pytest.mark.parametrize(
    ("section", "change", "said"),
    [
        ("defaults", {"timezone": "Asia/Tokyo"}, "timezone from Europe/Madrid to Asia/Tokyo"),
        ("type", {"retry_attempts": "3"}, "retry.attempts from nothing to 3"),
        ("cap", {"windows.limit": ["5"], "windows.per": ["1d"]}, "limit: 5"),
        (
            "layout",
            {"text": "<div>\n<b>Shop</b>\n{{ content }}</div>"},
            "layout at line 2 from <i>Shop</i> to <b>Shop</b>",
        ),
    ],
)
def test_an_edit_of_the_catalog_says_from_what_to_what(hub, staff, section, change, said):
    caps = [{"category": "offers", "limit": 1, "per": "1d"}]
    layouts = {"plain": "<div>\n<i>Shop</i>\n{{ content }}</div>"}
    hub.catalog({"caps": caps, "layouts": layouts, "defaults": {"timezone": "Europe/Madrid"}})
    entry = Entry.objects.filter(section=section).earliest("key")

    submit(staff, f"/admin/catalog/{section}entry/{entry.pk}/change/", change)

    [(_, _, detail)] = logged()
    assert said in detail
    assert ";" not in detail


def test_an_edit_of_a_campaign_says_from_what_to_what_and_names_nobody(hub, staff):
    condition = {"field": "user_id", "op": "eq", "value": "ada-1815"}
    campaign = Desk(hub).draft(audience={"where": [condition]})
    page = staff.get(f"/admin/campaigns/campaign/{campaign['id']}/edit/")
    [(box, values)] = [pair for pair in filled(page).items() if "ada-1815" in pair[1]]

    change = {"name": "Autumn", box: ["grace-1906", *values[1:]], "do": "save"}
    assert submit(staff, page, change).status_code == 302

    hidden = "(field: user_id, op: eq, value: [not logged])"
    said = f"Autumn: name from Spring to Autumn; audience.where from {hidden} to {hidden}"
    assert logged() == [("sam", "changed campaign", said)]


def test_a_change_of_preferences_says_from_what_to_what(hub, staff):
    hub.user(preferences={"categories": {"offers": {"sms": True}}})
    page = f"/admin/preferences/recipient/{Recipient.objects.get().pk}/preferences/"

    submit(staff, page, {"unsubscribed": "on", "offers.sms": [], "confirmed": "yes"})

    said = "unsubscribed from no to yes; choices.offers.sms from yes to no"
    assert logged() == [("sam", "changed preferences", said)]
