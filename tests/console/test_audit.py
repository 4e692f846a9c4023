import pytest
from django.contrib.auth.models import Group

from notifyhub.console.models import AuditEntry, Staff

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
