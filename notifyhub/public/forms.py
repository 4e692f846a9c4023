"""The preference form. Its fields are those that the person was shown, whatever changed since."""

from datetime import time, timedelta
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.http import QueryDict

from notifyhub.public.form_state import Shown
from notifyhub.public.translations import Words

PAUSES = {"day": timedelta(days=1), "week": timedelta(days=7), "month": timedelta(days=30)}
RESUME = "resume"
TIMES = ("quiet_start", "quiet_end")
# Leaves out old spellings such as US/Eastern and Etc/GMT+5.
REGIONS = (
    "Africa",
    "America",
    "Antarctica",
    "Asia",
    "Atlantic",
    "Australia",
    "Europe",
    "Indian",
    "Pacific",
    "UTC",
)


class PreferenceForm(forms.Form):
    def __init__(self, shown: Shown, words: Words, data: QueryDict | None = None) -> None:
        super().__init__(data, initial=shown.values, auto_id="%s", use_required_attribute=False)
        self.shown, self.words = shown, words
        boxes = [name for name, value in shown.values.items() if isinstance(value, bool)]
        for name in (*boxes, *(f"lift.{channel}" for channel in shown.blocks)):
            self.fields[name] = forms.BooleanField(required=False, disabled=name in shown.locked)
        for name in TIMES:
            self.fields[name] = forms.TimeField(
                input_formats=["%H:%M"],
                widget=forms.TimeInput({"type": "time"}),
                error_messages=dict.fromkeys(["required", "invalid"], words[f"bad_{name}"]),
            )
        self.fields["timezone"] = forms.ChoiceField(
            choices=_zone_choices(str(shown.values["timezone"])),
            error_messages=dict.fromkeys(["required", "invalid_choice"], words["bad_timezone"]),
        )
        self.fields["pause"] = forms.ChoiceField(
            choices=[(name, name) for name in (RESUME, *PAUSES)],
            required=False,
            error_messages={"invalid_choice": words["bad_pause"]},
        )

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        if not typed["quiet"]:  # the times are hidden, so do not validate them
            for name in TIMES:
                self.errors.pop(name, None)
                typed[name] = time.fromisoformat(self.initial[name])
        elif typed.keys() >= {*TIMES} and typed["quiet_start"] == typed["quiet_end"]:
            self.add_error("quiet_end", self.words["same_times"])
        return typed

    def is_edited(self) -> bool:
        typed = self.cleaned_data
        lifting = any(typed[f"lift.{channel}"] for channel in self.shown.blocks)
        return bool(self.changes() or typed["pause"] or lifting)

    def changes(self) -> dict[str, Any]:
        """By field, the values that differ from those shown."""
        typed = dict(self.cleaned_data)
        for name in TIMES:
            typed[name] = f"{typed[name]:%H:%M}"
        return {
            name: typed[name] for name, seen in self.shown.values.items() if typed[name] != seen
        }


def _zone_choices(current: str) -> list[tuple[str, str]]:
    """The city comes first, so that typing it finds the zone."""
    return sorted(((zone, _label(zone)) for zone in _zones() | {current}), key=lambda z: z[1])


def _label(zone: str) -> str:
    region, _, city = zone.replace("_", " ").rpartition("/")
    return f"{city} ({region})" if region else city


@cache
def _zones() -> frozenset[str]:
    return frozenset(z for z in available_timezones() if z.startswith(REGIONS))
