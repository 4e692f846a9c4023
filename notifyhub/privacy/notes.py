"""Text that staff and vendors wrote, in tables that are small enough to search."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import Model, Q, QuerySet

from notifyhub.privacy.batches import batches
from preferences.identity import Identity

# Models are named by label, since this package may not import some of them.
NOTES = {
    "admin.LogEntry": ("object_repr", "change_message"),
    "callbacks.Subscription": ("description",),
    "campaigns.Campaign": ("name", "status_detail"),
    "console.AuditEntry": ("detail",),
    "delivery.Pause": ("note",),
    "django_celery_beat.PeriodicTask": ("description",),
    "imports.Upload": ("file_name", "error", "columns"),
    "monitoring.Alert": ("detail",),
    "monitoring.Notice": ("error",),
    "providers.ProviderState": ("last_error", "configuration_error"),
    "templates.TemplateVersion": ("note",),
}


def erase_notes(identity: Identity) -> None:
    for label, fields in NOTES.items():
        redact(apps.get_model(label)._default_manager.all(), fields, identity, loosely=True)


def notes_naming(identity: Identity) -> Iterator[Model]:
    for label, fields in NOTES.items():
        rows = apps.get_model(label)._default_manager.order_by("pk")
        yield from naming(rows, fields, identity, loosely=True)


def naming(
    rows: QuerySet[Any], fields: Sequence[str], identity: Identity, *, loosely: bool = False
) -> list[Any]:
    found = suspects(rows, fields, identity)
    return [row for row in found if _without(row, fields, identity, loosely)]


def suspects(rows: QuerySet[Any], fields: Sequence[str], identity: Identity) -> QuerySet[Any]:
    """The rows that may name the person, found by a cheap regular expression."""
    clues = [Q(**{f"{field}__iregex": identity.clue}) for field in fields]
    return rows.filter(Q(*clues, _connector=Q.OR))


def redact(
    rows: QuerySet[Any], fields: Sequence[str], identity: Identity, *, loosely: bool = False
) -> None:
    for keys in batches(suspects(rows, fields, identity)):
        with transaction.atomic():
            for row in rows.filter(pk__in=keys).select_for_update(of=["self"]).order_by("pk"):
                if changes := _without(row, fields, identity, loosely):
                    rows.filter(pk=row.pk).update(**changes)


def _without(
    row: Model, fields: Sequence[str], identity: Identity, loosely: bool
) -> dict[str, Any]:
    changes = {}
    for field in fields:
        before = getattr(row, field)
        if (after := identity.removed_from(before, loosely=loosely)) != before:
            longest = getattr(row._meta.get_field(field), "max_length", None)
            changes[field] = after[:longest] if longest else after
    return changes
