"""What support fills in to resend, to change someone's preferences, and to erase them."""

from datetime import timedelta
from typing import Any
from uuid import uuid4

from django import forms
from django.http import QueryDict
from django.utils import timezone
from unfold import widgets

from notifyhub.catalog.current import current_catalog
from notifyhub.delivery.models import Notification
from notifyhub.delivery.stories import shown_address
from notifyhub.delivery.submissions import addresses_for
from preferences.consent import PreferencePatch
from preferences.models import Channel, Kind, Recipient

PAUSES = {"a day": 1, "a week": 7, "a month": 30}
RESUME = "resume"
TIMES = ("quiet_start", "quiet_end")


class ResendForm(forms.Form):
    channels = forms.MultipleChoiceField(
        label="Send it by",
        widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
        error_messages={"required": "Choose at least one."},
    )
    once = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4)  # a double click sends one

    def __init__(self, data: QueryDict | None, original: Notification) -> None:
        message_type = current_catalog().types[original.type]
        person = original.recipient
        devices = list(person.devices.filter(active=True)) if person else []
        self.reachable = {}
        for channel in message_type.all_channels:
            found = filter(None, addresses_for(original, message_type, channel, devices))
            if shown := ", ".join(shown_address(channel, address) for address in found):
                self.reachable[channel] = f"{Channel(channel).label} to {shown}"
        super().__init__(data, initial={"channels": [*self.reachable] * (len(self.reachable) == 1)})
        self.fields["channels"].choices = self.reachable  # type: ignore[attr-defined]


class EraseForm(forms.Form):
    user_id = forms.CharField(
        label="Type their user id to confirm",
        widget=widgets.UnfoldAdminTextInputWidget({"autocomplete": "off"}),
    )

    def __init__(self, data: QueryDict | None, person: Recipient) -> None:
        super().__init__(data)
        self.person = person

    def clean_user_id(self) -> None:
        if self.cleaned_data["user_id"] != str(self.person).strip():
            raise forms.ValidationError("That is not this user's id.")


class PreferencesForm(forms.Form):
    """Each field carries the value that was shown, and only what differs from it is saved: an
    opt-out that the person makes while the form is open stands."""

    unsubscribed = forms.BooleanField(
        label="Unsubscribed from all marketing", widget=widgets.UnfoldBooleanWidget
    )
    quiet_start = forms.TimeField(label="Quiet hours start")
    quiet_end = forms.TimeField(label="Quiet hours end")
    pause = forms.ChoiceField(
        label="Pause",
        choices={"": "Leave as it is", RESUME: "End the pause"}
        | {name: f"Pause for {name}" for name in PAUSES},
        widget=widgets.UnfoldAdminSelectWidget,
    )

    def __init__(self, data: QueryDict | None, person: Recipient) -> None:
        super().__init__(data, initial={n: getattr(person, n) for n in ("unsubscribed", *TIMES)})
        categories = current_catalog().categories.values()
        self.categories = [each for each in categories if each.kind != Kind.CRITICAL]
        for category in self.categories:
            chosen = person.choices.get(category.key, {})
            for channel in Channel:
                label = f"{category.name} by {channel.label}"
                self.fields[f"{category.key}.{channel}"] = forms.BooleanField(
                    label=label,
                    initial=chosen.get(channel, channel not in category.opt_in),
                    widget=widgets.UnfoldBooleanWidget({"aria-label": label}),
                )
        for name in TIMES:
            look = {"type": "time", "class": " ".join(widgets.INPUT_CLASSES)}
            self.fields[name].widget = forms.TimeInput(look, format="%H:%M")
        for field in self.fields.values():
            field.required, field.show_hidden_initial = False, True

    def grid(self) -> list[tuple[Any, list[forms.BoundField]]]:
        return [(c, [self[f"{c.key}.{channel}"] for channel in Channel]) for c in self.categories]

    def clean(self) -> None:
        if self.errors:
            return
        start, end = (self.cleaned_data[name] for name in TIMES)
        if (start is None) != (end is None):
            self.add_error("quiet_end", "Give both times, or neither.")
        elif not self.changed_data:
            raise forms.ValidationError("Nothing was changed.")

    def changes(self) -> list[str]:
        """In words, for the page that asks."""

        def words(name: str, value: Any) -> str:
            if name in TIMES:
                return f"{value:%H:%M}" if value is not None else "the default"
            if name == "pause":
                return "ends now" if value == RESUME else f"for {value}"
            return "yes" if value else "no"

        return [f"{self[n].label}: {words(n, self.cleaned_data[n])}" for n in self.changed_data]

    def patch(self) -> PreferencePatch:
        typed, changed = self.cleaned_data, set(self.changed_data)
        categories: dict[str, dict[str, bool]] = {}
        for name in changed - self.base_fields.keys():
            category, _, channel = name.rpartition(".")
            categories.setdefault(category, {})[channel] = typed[name]
        patch: PreferencePatch = {"categories": categories}
        if "unsubscribed" in changed:
            patch["unsubscribed"] = typed["unsubscribed"]
        if changed & {*TIMES}:
            start, end = (typed[name] for name in TIMES)
            patch["quiet_hours"] = None if start is None else {"start": start, "end": end}
        if typed["pause"]:
            days = PAUSES.get(typed["pause"])
            patch["paused_until"] = timezone.now() + timedelta(days=days) if days else None
        return patch
