import pytest
from django.contrib.auth.models import Group

from notifyhub.console.models import AuditEntry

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
        ("sam", "changed group", "d: Changed Name."),
        *(("sam", "deleted group", name) for name in "dbc"),
    ]
