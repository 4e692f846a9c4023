"""The form for a sequence. Nothing is stored until it is saved, and then as a whole."""

import re
from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.http import QueryDict

from notifyhub.catalog.current import current_catalog
from notifyhub.catalog.entries import Entries
from notifyhub.catalog.models import Entry, Section
from notifyhub.catalog.sequence_spec import MOST_STEPS, SequenceSpec
from notifyhub.catalog.values import check_key
from notifyhub.console.admin.catalog import fields
from notifyhub.console.admin.catalog.forms import EntryForm
from notifyhub.console.admin.sequences import rights, words
from notifyhub.console.admin.sequences.step_form import (
    NEW_STEPS,
    StepForm,
    Values,
    amount_field,
    unit_field,
    values_of,
)
from notifyhub.core.configfile import ConfigError
from notifyhub.core.durations import format_duration
from preferences.models import Kind

EVENT_NAMES = "event-names"  # the id of the page's datalist
NEW = {
    "enabled": True,
    "age_unit": "d",
    "goal_amount": 3,
    "goal_unit": "d",
    "steps": [*NEW_STEPS.values()],
}
_OF_STEP = re.compile(r"steps\[(\d+)\]\.?(\w*)(?:\[(\d+)\])?\S*")
_FIELDS = {
    "key": "run_key",
    "start_within": "age_amount",
    "goal.event": "goal_event",
    "goal.within": "goal_amount",
}


def _event(label: str, help_text: str, **options: Any) -> forms.CharField:
    field = fields.line(label, help_text, "an event's name", **options)
    field.widget.attrs |= {"list": EVENT_NAMES, "autocomplete": "off"}
    return field


class SequenceForm(EntryForm):
    section = Section.SEQUENCE
    may_override = False

    key = fields.line("Name", "It cannot be changed later.", "abandoned_cart", required=True)
    start_on = _event("Starts on", "Its data goes into every message.", required=True)
    age_amount = amount_field("Unless older than")
    age_unit = unit_field()
    run_key = fields.line(
        "One run for each",
        "A field of the events' data. If empty, a person has one run at a time.",
        "cart_id",
    )
    stop_on = fields.Rows(
        "Stops on",
        fields.Column("name", "Event", hint="an event's name", suggestions=EVENT_NAMES),
        help_text="A stop holds back every message that has not left.",
    )
    goal_event = _event("Goal", "It is only counted. To stop on it too, add it above.")
    goal_amount = amount_field("Within")
    goal_unit = unit_field()
    enabled = fields.tick("Start new runs")

    def __init__(
        self, posted: QueryDict | None, entry: Entry | None, *, may_change_critical: bool
    ) -> None:
        super().__init__(posted, instance=entry, initial={} if entry else NEW)
        self.may_change_critical = may_change_critical
        self.focus = ("", 0)  # the last command and where it left its step, for the keyboard
        self.rival: Entry | None = None  # as someone else has saved it meanwhile
        self.fields["key"].disabled = not self.adding
        self.types = _types(with_reserved=may_change_critical)
        if posted is None:
            self._show(self.initial["steps"])
        else:
            places = range(MOST_STEPS)
            present = (place for place in places if f"step{place}-kind" in posted)
            self.steps = [StepForm(posted, place, self.types) for place in present]

    def initial_of(self, value: Any) -> dict[str, Any]:
        spec = SequenceSpec.model_validate(value)
        initial = NEW | {
            "start_on": spec.start_on,
            "run_key": words.key_field(spec.key),
            "stop_on": [{"name": name} for name in spec.stop_on],
            "enabled": spec.enabled,
            "steps": [*map(StepForm.initial_of, spec.steps)],
        }
        if spec.start_within:
            amount, unit = words.amount_and_unit(format_duration(spec.start_within))
            initial |= {"age_amount": amount, "age_unit": unit}
        if spec.goal:
            amount, unit = words.amount_and_unit(format_duration(spec.goal.within))
            initial |= {"goal_event": spec.goal.event, "goal_amount": amount, "goal_unit": unit}
        return initial

    @property
    def is_full(self) -> bool:
        return len(self.steps) >= MOST_STEPS

    def rearrange(self, command: str) -> None:
        """Show what was typed again, unchecked, after a command such as "up 2" or "wait 0"."""
        steps = [values_of(step) for step in self.steps]
        verb, _, number = command.partition(" ")
        place = int(number) if re.fullmatch("[0-9]{1,2}", number) else -1
        if verb in NEW_STEPS and 0 <= place <= len(steps) and not self.is_full:
            steps.insert(place, NEW_STEPS[verb])
        elif verb == "remove" and 0 <= place < len(steps):
            del steps[place]
        elif verb in ("up", "down") and 0 <= place < len(steps):
            target = min(max(place + (1 if verb == "down" else -1), 0), len(steps) - 1)
            steps.insert(target, steps.pop(place))
            place = target
        elif command != "refresh":
            raise BadRequest("The form has no such button.")
        self.initial, self.is_bound, self.focus = values_of(self), False, (verb, place)
        self._bound_fields_cache.clear()  # type: ignore[attr-defined]
        self._show(steps)
        if verb in NEW_STEPS:
            first = self.steps[place].fields["how" if verb == "wait" else "send"]
            first.widget.attrs["autofocus"] = True

    def clean_key(self) -> str:
        try:
            return check_key(self.cleaned_data["key"])
        except ValueError as error:
            raise forms.ValidationError(f"This {error}.") from None

    def clean(self) -> None:
        given = self.cleaned_data
        for name in ("goal_amount", "goal_unit"):
            if given.get("goal_event") and name not in self.errors and not given[name]:
                self.add_error(name, "A goal needs this.")
        if not any(step.errors for step in self.steps):
            super().clean()

    def is_valid(self) -> bool:
        return super().is_valid() and not any(step.errors for step in self.steps)

    def entries(self, key: str, stored: Entries) -> Entries:
        given, before = self.cleaned_data, stored.get((self.section, key), {})
        earlier = [each for step in before.get("steps", ()) for each in step.get("where") or ()]
        within = f"{given['goal_amount']}{given['goal_unit']}"
        age = f"{given['age_amount']}{given['age_unit']}" if given["age_amount"] else None
        definition = {
            "start_on": given["start_on"],
            "start_within": age,
            "stop_on": [row["name"] for row in given["stop_on"]],
            "key": _liquid(given["run_key"], before.get("key", "")),
            "goal": {"event": given["goal_event"], "within": within}
            if given["goal_event"]
            else None,
            "enabled": given["enabled"],
            "steps": [step.written(earlier) for step in self.steps],
        }
        return {(self.section, key): definition}

    def check_target(self, wanted: Entries, stored: Entries) -> None:
        seen = self["seen"].data
        try:
            super().check_target(wanted, stored)
        except ConfigError:
            if self.data.get("seen") == seen:
                raise
            self.rival = Entry.objects.get(pk=self.instance.pk)
            raise ConfigError("Saving again replaces their version with yours.") from None

    def add_problem(self, problem: str, key: str) -> None:
        place, colon, text = problem.partition(": ")
        if not (colon and place.startswith(f"sequences.{key}.")):
            self.add_error(None, problem)
            return
        place, text = place.removeprefix(f"sequences.{key}."), _sentence(text)
        field = _FIELDS.get(place) or place.partition("[")[0]
        if step := _OF_STEP.fullmatch(place):
            self.steps[int(step[1])].add_problem(step[2], step[3], text)
        elif field in self.fields:
            self.add_error(field, text)
        else:
            self.add_error(None, text.replace("This ", "A sequence ", 1))

    def _show(self, steps: list[Values]) -> None:
        self.steps = [StepForm(None, place, self.types, each) for place, each in enumerate(steps)]


def _types(*, with_reserved: bool) -> list[tuple[str, str]]:
    types = current_catalog(fresh=True).types.values()
    usable = [one for one in types if with_reserved or not rights.is_reserved(one)]
    usable.sort(key=lambda one: (one.category.kind != Kind.MARKETING, one.key))
    return [(one.key, f"{one.key} ({one.category.name}, {one.category.kind})") for one in usable]


def _liquid(typed: str, before: str) -> str:
    if typed == words.key_field(before):
        return before
    is_field = re.fullmatch(words.FIELD, typed)
    return f"{{{{ data.{typed.removeprefix('data.')} }}}}" if is_field else typed


def _sentence(text: str) -> str:
    """The catalog's errors go on from the name of a key, and use its names for the others."""
    text = text.replace("has the event of start_on", "has the starting event")
    text = text.replace("the event of start_on", "the starting event")
    if not text[0].isupper():
        text = text.replace("there", "There", 1) if text.startswith("there ") else f"This {text}"
    return text if text.endswith((".", "?")) else f"{text}."
