"""The Support, Marketing and Ops groups, made from what each area of the admin grants them."""

from typing import Any

from django.contrib.auth.models import Group, Permission
from django.db import connection
from django.db.models import Value
from django.db.models.functions import Concat

ROLES = ("Support", "Marketing", "Ops")


def grants(role: str) -> set[str]:
    from notifyhub.console.admin import AREAS  # this loads every page, so not from `ready`

    return {name for area in AREAS for name in area.GRANTS.get(role, [])}


def make_groups() -> None:
    """Create the groups and add their permissions. Any that an administrator added stay."""
    named = Permission.objects.annotate(
        full_name=Concat("content_type__app_label", Value("."), "codename")
    )
    for role in ROLES:
        group, _ = Group.objects.get_or_create(name=role)
        group.permissions.add(*named.filter(full_name__in=grants(role)))


def after_migrate(**_: Any) -> None:
    if Group._meta.db_table in connection.introspection.table_names():  # absent if partly migrated
        make_groups()
