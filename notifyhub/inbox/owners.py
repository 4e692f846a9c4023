"""Whose each inbox is. A person has one in each tenant, and one for messages that have none."""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import F

from notifyhub.inbox.models import TenantInbox
from preferences.models import Tenant


class Owner(NamedTuple):
    recipient_id: int
    tenant_id: str | None = None


def open_inboxes(wanted: Collection[tuple[int, Tenant | None]]) -> dict[Owner, int]:
    """The id of each person's inbox in that tenant. It makes no query if there is no tenant.

    A tenant's inbox is made if need be, and cannot be deleted until the transaction ends.
    """
    keys = {(tenant.pk, person, tenant.created_at) for person, tenant in wanted if tenant}
    rows = TenantInbox.objects.bulk_create(
        [
            TenantInbox(tenant_id=tenant_id, recipient_id=person, tenant_created_at=created_at)
            for tenant_id, person, created_at in sorted(keys)
        ],
        update_conflicts=True,
        unique_fields=["tenant", "recipient", "tenant_created_at"],
        update_fields=["tenant_created_at"],
    )
    ids = {Owner(person): person for person, tenant in wanted if not tenant}
    return ids | {Owner(row.recipient_id, row.tenant_id): row.inbox_id for row in rows}


def inboxes_of(owners: Collection[Owner]) -> dict[int, Owner]:
    """These owners' inboxes, by id. It makes none, and no query if there is no tenant."""
    found = {owner.recipient_id: owner for owner in owners if not owner.tenant_id}
    in_tenants = {owner for owner in owners if owner.tenant_id}
    if people := {owner.recipient_id for owner in in_tenants}:
        tenant_ids = {owner.tenant_id for owner in in_tenants}
        for row in TenantInbox.objects.filter(recipient__in=people, tenant__in=tenant_ids):
            if (owner := Owner(row.recipient_id, row.tenant_id)) in in_tenants:
                found[row.inbox_id] = owner
    return found


def tenants_by_inbox(recipient_id: int) -> dict[int, str | None]:
    """The id of each inbox that a person has, with its tenant's."""
    rows = TenantInbox.objects.filter(recipient=recipient_id)
    return {recipient_id: None} | {row.inbox_id: row.tenant_id for row in rows}


def tenant_of(recipient_id: int, inbox_id: int) -> Tenant | None:
    """Raises `TenantInbox.DoesNotExist` if the inbox had a tenant that has been deleted."""
    if inbox_id == recipient_id:
        return None
    live = TenantInbox.objects.filter(tenant__live=True, tenant__created_at=F("tenant_created_at"))
    return live.select_related("tenant").get(pk=-inbox_id, recipient=recipient_id).tenant
