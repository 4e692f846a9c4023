"""Text that staff, vendors and producers wrote, which no index can search for a person."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import BooleanField, Case, Func, Model, Q, QuerySet, TextField, Value, When
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower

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
    found = (suspects if loosely else close_suspects)(rows, fields, identity)
    return [row for row in found if _without(row, fields, identity, loosely)]


def suspects(rows: QuerySet[Any], fields: Sequence[str], identity: Identity) -> QuerySet[Any]:
    """The rows that may name the person, found by a cheap regular expression."""
    return rows.filter(_has_clue(fields, identity))


def close_suspects(rows: QuerySet[Any], fields: Sequence[str], identity: Identity) -> QuerySet[Any]:
    """Without loose matches. For millions of rows: LIKE spares most of them the expression."""
    if not (patterns := identity.like_patterns):
        return rows.none()
    text = Lower(Func(Value(" "), *fields, function="concat_ws", output_field=TextField()))
    any_pattern = RawSQL("%s::text[]", [patterns])
    like = Func(
        text,
        any_pattern,
        template="%(expressions)s)",
        arg_joiner=" LIKE ANY(",
        output_field=BooleanField(),
    )
    in_order = When(like, then=_has_clue(fields, identity))  # with AND, the planner would choose
    return rows.filter(Case(in_order, default=False, output_field=BooleanField()))


def redact(
    rows: QuerySet[Any], fields: Sequence[str], identity: Identity, *, loosely: bool = False
) -> None:
    for keys in batches((suspects if loosely else close_suspects)(rows, fields, identity)):
        with transaction.atomic():
            for row in rows.filter(pk__in=keys).select_for_update(of=["self"]).order_by("pk"):
                if changes := _without(row, fields, identity, loosely):
                    rows.filter(pk=row.pk).update(**changes)


def _has_clue(fields: Sequence[str], identity: Identity) -> Q:
    return Q(*(Q(**{f"{field}__iregex": identity.clue}) for field in fields), _connector=Q.OR)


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
