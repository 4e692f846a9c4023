"""Deleting a tenant."""

from django.utils import timezone

from preferences.models import Tenant


def delete_tenant(tenant: Tenant) -> None:
    Tenant(id=tenant.id, live=False, deleted_at=timezone.now()).save(force_update=True)
