"""Saving the preference form: what the person changed, and nothing else."""

from datetime import time
from typing import Any

from django.db import transaction
from django.utils import timezone

from notifyhub.catalog.snapshot import Catalog
from notifyhub.public.form_state import Shown, own_unsubscriptions
from notifyhub.public.forms import PAUSES, RESUME, TIMES, PreferenceForm
from preferences.consent import Origin, PreferencePatch, Window
from preferences.models import Recipient
from preferences.recipients import RecipientPatch, change_recipient
from preferences.suppressions import lift

ORIGIN = Origin("user", "preference_page")


@transaction.atomic
def save_preferences(recipient: Recipient, form: PreferenceForm, catalog: Catalog) -> bool:
    """False if a newer opt-out was left standing. Raises `Recipient.DoesNotExist` once erased."""
    recipient = Recipient.objects.select_for_update(no_key=True).get(pk=recipient.pk)
    asked = form.changes()
    overtaken = _opt_outs_since(form.shown, recipient)
    changes = {name: value for name, value in asked.items() if (name, value) not in overtaken}
    patch: RecipientPatch = {"preferences": _consent(changes) | _timing(changes, form, catalog)}
    if "timezone" in changes:
        patch["timezone"] = changes["timezone"]
    change_recipient(recipient, patch, ORIGIN)
    for channel, ids in form.shown.blocks.items():
        if form.cleaned_data[f"lift.{channel}"]:
            lift(own_unsubscriptions(recipient).filter(id__in=ids), ORIGIN)
    return changes == asked


def _opt_outs_since(shown: Shown, recipient: Recipient) -> set[tuple[str, Any]]:
    """The changes that would undo a newer opt-out, as a resubmitted old form may contain."""
    newer = recipient.consent_changes.filter(id__gt=shown.log_position)
    latest = dict(newer.values_list("setting", "after"))
    return {
        (setting, not after)
        for setting, after in latest.items()
        if after is (setting == "unsubscribed")
    }


def _consent(changes: dict[str, Any]) -> PreferencePatch:
    categories: dict[str, dict[str, bool]] = {}
    for name, wanted in changes.items():
        if name.startswith("categories."):
            _, category, channel = name.split(".")
            categories.setdefault(category, {})[channel] = wanted
    patch: PreferencePatch = {"categories": categories}
    if "unsubscribed" in changes:
        patch["unsubscribed"] = changes["unsubscribed"]
    return patch


def _timing(changes: dict[str, Any], form: PreferenceForm, catalog: Catalog) -> PreferencePatch:
    patch: PreferencePatch = {}
    if changes.keys() & {"quiet", *TIMES}:
        patch["quiet_hours"] = _window(form.cleaned_data, catalog)
    if pause := form.cleaned_data["pause"]:
        patch["paused_until"] = None if pause == RESUME else timezone.now() + PAUSES[pause]
    return patch


def _window(typed: dict[str, Any], catalog: Catalog) -> Window | None:
    if typed["quiet"]:
        return {"start": typed["quiet_start"], "end": typed["quiet_end"]}
    # None would bring the catalog's hours back; equal times mean none at all.
    return {"start": time(), "end": time()} if catalog.defaults.quiet_hours else None
