"""The boxes in which one channel of one translation is written."""

import json
from collections.abc import Iterable
from typing import Any

from django import forms

from notifyhub.console.admin.catalog import fields
from notifyhub.console.admin.catalog.data_fields import from_text
from notifyhub.delivery.intake.payloads import check_json
from preferences.models import Channel
from templates.rendering import INTERRUPTION_LEVELS

USUAL = {"title", "body", "link", "subject", "layout", "html"}  # the rest are folded away


class ChannelForm(forms.Form):
    """`stored` fills it in, and whatever of it is not edited comes back exactly as it was."""

    def __init__(
        self, posted: Any, channel: str, stored: dict[str, Any], layouts: Iterable[str]
    ) -> None:
        initial = stored | {"data": _data_text(stored.get("data"))}
        super().__init__(posted, initial=initial, prefix=channel)
        self.channel, self.stored, self.result = Channel(channel), stored, stored
        self.fields = _fields(self.channel, layouts)

    def usual(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in USUAL]

    def further(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in USUAL]

    def has_further(self) -> bool:
        return any(field.value() or field.errors for field in self.further())

    def clean(self) -> None:
        self.result = dict(self.stored)
        for name, value in list(self.cleaned_data.items()):
            shown = self.initial.get(name) or ""
            if isinstance(shown, str) and not isinstance(self.fields[name], fields.LongText):
                shown = shown.replace("\n", "").strip()  # as a box of one line holds it
            if (value or "") == shown:
                continue
            try:
                self.result[name] = value = _data(value) if name == "data" else value
            except ValueError as error:
                self.add_error(name, str(error))
            if not value:
                self.result.pop(name, None)
        if self.result.keys() == {"layout"}:
            self.result = {}


def _fields(channel: Channel, layouts: Iterable[str]) -> dict[str, forms.Field]:
    if channel == Channel.SMS:
        return {"body": fields.lines("Text", rows=4)}
    if channel == Channel.EMAIL:
        return {
            "subject": fields.line("Subject"),
            "layout": fields.select("Layout", fields.named(layouts, "None")),
            "html": fields.lines("HTML", rows=14, code=True),
            "text": fields.lines("Plain text", "Leave it empty to have it made from the HTML."),
            "from": fields.line("From", hint="the provider's sender"),
            "reply_to": fields.line("Reply to"),
        }
    common: dict[str, forms.Field] = {
        "title": fields.line("Title"),
        "body": fields.lines("Body", rows=2),
        "link": fields.line("Link"),
        "image": fields.line("Image", hint="https://"),
        "data": fields.lines("Data for the app", "One <code>name = value</code> a line.", 2),
    }
    if channel == Channel.IN_APP:
        return common
    return common | {
        "sound": fields.line("Sound"),
        "badge": fields.line("Badge"),
        "android_channel": fields.line("Android channel"),
        "interruption_level": fields.line("Interruption level", ", ".join(INTERRUPTION_LEVELS)),
        "data_only": fields.tick("Show nothing; only wake the app"),
        "android_as_data": fields.tick(
            "Send to Android as data",
            "Your app must show it, or nothing appears. An offline phone then keeps up to 100 "
            "pushes, and not only the last. Tick it in each translation.",
        ),
    }


def _data_text(data: Any) -> str:
    """JSON only for what lines cannot say, such as nested values."""
    if not data or not isinstance(data, dict):
        return ""
    text = "\n".join(f"{name} = {value}" for name, value in data.items())
    try:
        if _data(text) == data:
            return text
    except ValueError:
        pass
    return json.dumps(data, ensure_ascii=False, indent=2)


def _data(text: str) -> dict[str, Any]:
    if text.lstrip().startswith("{"):
        data: dict[str, Any] = from_text(text, "object")
    else:
        pairs = [line.partition("=") for line in text.split("\n") if line.strip()]
        if not all(name.strip() and sign for name, sign, _ in pairs):
            raise ValueError("Write each line as name = value.")
        data = {name.strip(): value.strip() for name, _, value in pairs}
    check_json(data)
    return data
