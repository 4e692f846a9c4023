"""Forms that turn an edit into a fragment of a catalog file, so that it meets the same checks."""

import hashlib
from typing import Any

from django import forms
from unfold import widgets

from notifyhub.catalog import applying, store
from notifyhub.catalog.entries import DEFAULTS, Entries, as_file, place_of, read_entries, to_yaml
from notifyhub.catalog.models import Entry, Section
from notifyhub.configfile import ConfigError, Document, parse_yaml
from notifyhub.queues import CHANNELS
from preferences.models import Category


class CatalogForm(forms.ModelForm[Any]):
    section: Section
    document: Document  # set by a successful clean
    key_of_entry: str

    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.adding = self.instance._state.adding
        if not self.adding and not self.is_bound:
            text = self.text_of(self.instance.key, store.stored_entries())
            self.initial.update(text=text, seen=_fingerprint(text))

    def text_of(self, key: str, stored: Entries) -> str:
        value = stored.get((self.section, key))
        if self.section == Section.TYPE:
            value = {**(value or {}), "templates": stored.get((Section.TEMPLATE, key))}
        return to_yaml(value)

    def fragment(self, key: str) -> Document:
        raise NotImplementedError

    def clean(self) -> None:
        if self.errors:
            return
        try:
            # The admin's transaction keeps this lock until the edit is saved.
            with store.locked() as stored:
                self.document = self.fragment(self.cleaned_data.get("key", self.instance.key))
                self.check_target(stored)
                applying.edit(self.document, author="", dry_run=True)
        except ConfigError as error:
            raise forms.ValidationError(list(error.problems)) from None

    def check_target(self, stored: Entries) -> None:
        keys = [key for section, key in read_entries(self.document) if section == self.section]
        if len(keys) != 1 or not (self.adding or keys == [self.instance.key]):
            raise ConfigError("This page holds one entry; for caps, those that select the same.")
        self.key_of_entry = keys[0]
        if self.adding and (self.section, keys[0]) in stored:
            raise ConfigError("That exists already; open it from the list to change it.")
        now = _fingerprint(self.text_of(keys[0], stored))
        if not self.adding and self.cleaned_data["seen"] != now:
            raise ConfigError("Someone changed this after you opened it. Reload, then edit again.")


class CategoryForm(CatalogForm):
    section = Section.CATEGORY

    opt_in = forms.MultipleChoiceField(
        choices=[(name, name) for name in CHANNELS],
        widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
        required=False,
        help_text="Channels that are off until the person says yes.",
    )

    class Meta:
        model = Category
        fields = ["key", "name", "kind", "opt_in"]

    def fragment(self, key: str) -> Document:
        fields = {name: self.cleaned_data[name] for name in ("name", "kind", "opt_in")}
        return Document(data={"categories": {key: fields}})


def source_field(help_text: str) -> forms.CharField:
    box = widgets.UnfoldAdminTextareaWidget(
        {"rows": 28, "spellcheck": "false", "style": "font-family: monospace; max-width: none"}
    )
    return forms.CharField(label="Definition", widget=box, strip=False, help_text=help_text)


class EntryForm(CatalogForm):
    class Meta:
        model = Entry
        fields = ["key"]

    def fragment(self, key: str) -> Document:
        text = self.cleaned_data["text"].replace("\r\n", "\n")
        part = Document(data=text) if self.section == Section.LAYOUT else parse_yaml(text)
        name = (self.section, key)
        return part.inside(as_file({name: []}), place_of(name))


class DefaultsForm(EntryForm):
    section = DEFAULTS[0]
    text = source_field("YAML: locale, timezone, android_quiet_channel and quiet_hours.")


class CapForm(EntryForm):
    section = Section.CAP
    text = source_field(
        "A YAML list, such as [{kind: marketing, channel: push, limit: 2, per: 24h}]. "
        "A limit of null lifts the cap."
    )


class LayoutForm(EntryForm):
    section = Section.LAYOUT
    text = source_field("HTML with {{ content }}. Saving republishes the templates that use it.")


class TypeForm(EntryForm):
    section = Section.TYPE
    text = source_field("YAML, as in a catalog file. Changed templates are published on saving.")


def _fingerprint(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
