import pytest
from django.contrib.auth.models import Group, Permission
from django.core.management.sql import emit_post_migrate_signal

from notifyhub.console.roles import ROLES, grants

pytestmark = pytest.mark.django_db


def held_by(role):
    held = Permission.objects.filter(group__name=role)
    return {".".join(names) for names in held.values_list("content_type__app_label", "codename")}


def test_migrate_makes_the_groups_and_keeps_what_an_administrator_added():
    Group.objects.all().delete()
    extra = Permission.objects.get(codename="view_group")
    Group.objects.create(name="Support").permissions.add(extra)

    emit_post_migrate_signal(verbosity=0, interactive=False, db="default")

    for role in ROLES:
        assert Group.objects.filter(name=role).exists()
        assert held_by(role) == grants(role) | ({"auth.view_group"} if role == "Support" else set())
