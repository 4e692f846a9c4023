"""The preference form, arranged for its template."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from babel.dates import format_date, format_time
from django.forms import BoundField
from django.utils import timezone

from notifyhub.catalog.snapshot import Catalog
from notifyhub.delivery.rules.overrides import Cause, Override
from notifyhub.delivery.send.links import preferences_url
from notifyhub.public.form_state import channels_in_use, choice_field
from notifyhub.public.forms import PAUSES, RESUME, PreferenceForm
from notifyhub.public.translations import cause_text, channel_label, lift_label
from preferences.consent import can_choose, pause_end
from preferences.models import Kind, Recipient, Tenant

LAST_DATE = datetime(9999, 12, 30, tzinfo=UTC)  # a later one may overflow in another zone
MOST_TENANTS_LISTED = 100


@dataclass(frozen=True, slots=True)
class CategoryRow:
    name: str
    channels: list[str]  # the labels of those that have no box
    boxes: list[tuple[str, BoundField]]  # with their labels; none if there is nothing to choose
    notes: dict[str, str]  # what overrides a choice, by the note's element id


def layout(
    form: PreferenceForm, recipient: Recipient, catalog: Catalog, tenant: Tenant | None
) -> dict[str, Any]:
    words, pauses = form.words, _pauses(form, recipient, tenant)
    return {
        "form": form,
        "shown": form.shown.signed(recipient, tenant),
        "categories": _categories(form, Override(recipient, catalog, tenant), catalog),
        "blocks": [(lift_label(words, c), form[f"lift.{c}"]) for c in form.shown.blocks],
        "pauses": pauses,
        "paused": pauses[0][1] if _is_ahead(pause_end(recipient, tenant)) else "",
        "only_for": tenant and words["only_for"].format(tenant=tenant.shown_name),
        "general_url": tenant and preferences_url(recipient.pk),
        "tenants": [] if tenant else _tenant_pages(recipient),
    }


def _tenant_pages(recipient: Recipient) -> list[tuple[str, str]]:
    """Where the person has other settings, which may let through what looks off here."""
    own = recipient.tenant_preferences.filter(tenant__live=True).select_related("tenant")
    return [
        (each.tenant.shown_name, preferences_url(recipient.pk, each.tenant_id))
        for each in own.order_by("tenant__name", "tenant")[:MOST_TENANTS_LISTED]
    ]


def _categories(
    form: PreferenceForm, override: Override, catalog: Catalog
) -> dict[str, list[CategoryRow]]:
    """The categories to show, by kind."""
    categories: dict[str, list[CategoryRow]] = {kind: [] for kind in Kind.values}
    for key, channels in channels_in_use(catalog).items():
        category = catalog.categories[key]
        fields = {channel_label(form.words, c): choice_field(key, c) for c in channels}
        boxes = [(label, form[name]) for label, name in fields.items() if name in form.fields]
        overridden = category.kind == Kind.MARKETING and form.initial["unsubscribed"]
        fixed = [
            channel_label(form.words, c)
            for c in channels
            if overridden or not can_choose(category.kind, c)
        ]
        if boxes or fixed:  # skip those newer than the form
            notes = _notes(form, key, override.causes(category, channels))
            categories[category.kind].append(CategoryRow(category.name, fixed, boxes, notes))
    return categories


def _notes(form: PreferenceForm, category: str, causes: dict[Cause, list[str]]) -> dict[str, str]:
    """The category's notes by id. Also sets `aria-describedby` on the checkboxes concerned."""
    words, notes = form.words, {}
    for cause, blocked in causes.items():
        alike: dict[str, list[str]] = {}
        for channel in blocked:
            alike.setdefault(cause_text(words, cause, channel), []).append(channel)
        for number, (text, channels) in enumerate(alike.items()):
            note = f"{category}.{cause}{number or ''}"
            notes[note] = f"{', '.join(channel_label(words, c) for c in channels)}: {text}"
            for channel in channels:
                if field := form.fields.get(choice_field(category, channel)):
                    field.widget.attrs["aria-describedby"] = note
    return notes


def _is_ahead(moment: datetime | None) -> bool:
    return moment is not None and moment > timezone.now()


def _pauses(
    form: PreferenceForm, recipient: Recipient, tenant: Tenant | None
) -> list[tuple[str, str]]:
    """Values and labels. The first leaves things as they are."""
    words, until = form.words, pause_end(recipient, tenant)
    lengths = [(name, words[f"pause_{name}"]) for name in PAUSES]
    if not until or until <= timezone.now():
        return [("", words["not_paused"]), *lengths]
    local = min(until, LAST_DATE).astimezone(ZoneInfo(str(form.shown.values["timezone"])))
    paused = words["paused_until"].format(
        date=format_date(local, "long", words["language"]),
        time=format_time(local.time(), "short", locale=words["language"]),
    )
    if tenant and _is_ahead(recipient.paused_until):  # only the page for all messages can end it
        return [("", paused)]
    return [("", paused), (RESUME, words["resume"]), *lengths]
