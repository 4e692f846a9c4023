"""Finding, making and changing tenants."""

import re
from collections.abc import Collection, Iterable
from typing import Any, TypedDict

from django.db import transaction

from preferences.consent import PreferencePatch, apply_choices
from preferences.models import Tenant

LONGEST_ID = 100
ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:@-]*")
MOST_TENANTS = 100_000
PROFILE = ("name", "attributes", "email_from")


class TooManyTenants(Exception):
    pass


class StillClearing(Exception):
    """The id is that of a deleted tenant whose inboxes and runs are not all gone yet."""


class TenantPatch(TypedDict, total=False):
    """Values are already checked. What is absent stays as it is."""

    name: str
    attributes: dict[str, Any]
    email_from: str
    preferences: PreferencePatch


def check_tenant_id(text: str) -> str:
    """It must be one segment of a URL, and one word of a collapse scope."""
    if len(text) > LONGEST_ID or not ID.fullmatch(text):
        raise ValueError(
            f"A tenant id has up to {LONGEST_ID} ASCII letters, digits and _ . : @ -, and starts "
            "with a letter or a digit."
        )
    return text


def find_tenant(text: str | None) -> Tenant | None:
    """It makes no query for text that cannot be an id."""
    is_id = text and ID.fullmatch(text)
    return Tenant.objects.filter(id=text).first() if is_id else None


def unknown(ids: Iterable[str | None]) -> set[str]:
    """Those of the ids that no tenant has. It makes no query if none is given."""
    wanted = {id for id in ids if id}
    if not wanted:
        return wanted
    return wanted - {*Tenant.objects.filter(id__in=wanted).values_list("id", flat=True)}


def keep_alive(ids: Collection[str]) -> dict[str, Tenant]:
    """The live ones of these tenants. None of them can be deleted until the transaction ends."""
    query = "SELECT * FROM preferences_tenant WHERE id = ANY(%s) AND live ORDER BY id FOR KEY SHARE"
    return {tenant.id: tenant for tenant in Tenant.objects.raw(query, [list(ids)])} if ids else {}


@transaction.atomic
def save_tenant(tenant_id: str, patch: TenantPatch) -> Tenant:
    """Create a tenant, or change the fields given."""
    tenant, is_new = Tenant.with_deleted.select_for_update(no_key=True).get_or_create(id=tenant_id)
    if tenant.clearing:
        raise StillClearing
    if not tenant.live:
        tenant, is_new = Tenant(id=tenant_id, deleted_at=tenant.deleted_at), True
    for field, value in patch.items():
        if field in PROFILE:
            setattr(tenant, field, value)
    apply_choices(tenant, patch.get("preferences", {}))
    tenant.save(force_update=True)
    if is_new and Tenant.objects.count() > MOST_TENANTS:
        raise TooManyTenants
    return tenant
