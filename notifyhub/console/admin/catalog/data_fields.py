"""A type's `data` as form fields, found in its schema, its sample and its template."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django import forms
from django.utils.html import escape
from django.utils.text import capfirst

from notifyhub.catalog.models import Entry, Section
from notifyhub.catalog.spec import TypeSettings
from notifyhub.console.admin.catalog import fields
from notifyhub.delivery.intake.payloads import check_json

Path = tuple[str, ...]

MOST_FIELDS = 100
SHORT = 60  # characters that suit a box of one line
KINDS = {bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}
_VARIABLE = re.compile(r"\bdata((?:\.[A-Za-z_][\w-]*)+)")
_LIQUID = re.compile(r"\{[{%][^{}]*[}%]\}")
_OF_A_LIST = re.compile(r"\.(size|first|last)\b.*")


def settings_of(key: str) -> TypeSettings:
    return TypeSettings.model_validate(Entry.objects.get(section=Section.TYPE, key=key).definition)


@dataclass(frozen=True)
class Slot:
    path: Path
    schema: Mapping[str, Any]
    example: Any

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def kind(self) -> str:
        stated = self.schema.get("type")
        kinds = [kind for kind in (stated if isinstance(stated, list) else [stated]) if kind]
        return str(min(set(kinds) - {"null"}, default=KINDS.get(type(self.example), "string")))

    def field(self) -> forms.Field:
        label = str(self.schema.get("title") or capfirst(self.name.replace("_", " ")))
        about = escape(self.schema.get("description", ""))
        if self.kind == "boolean":
            return fields.select(label, [("", ""), ("true", "Yes"), ("false", "No")], about)  # type: ignore[no-any-return]
        if isinstance(options := self.schema.get("enum"), list):
            return fields.select(label, fields.named(map(as_text, options), ""), about)  # type: ignore[no-any-return]
        if self.kind in ("array", "object"):
            return fields.lines(label, about or "One item a line, or JSON.")
        example = as_text(self.example)
        if len(example) > SHORT or "\n" in example or self.schema.get("maxLength", 0) > 255:
            return fields.lines(label, about)
        return fields.line(label, about, example and f"such as {example}")


class DataForm(forms.Form):
    """Starts from `values`. Fields that are not edited keep their original value exactly."""

    def __init__(
        self, posted: Any, slots: list[Slot], values: Mapping[str, Any], prefix: str
    ) -> None:
        self.slots, self.values = slots, values
        initial = {slot.name: as_text(_at(values, slot.path)) for slot in slots}
        super().__init__(posted, initial=initial, prefix=prefix)
        self.fields = {slot.name: slot.field() for slot in slots}
        self.result: dict[str, Any] = {}

    def clean(self) -> None:
        for slot in self.slots:
            text = self.cleaned_data.get(slot.name, "")
            try:
                unchanged = text.strip() == self.initial[slot.name].strip()
                value = _at(self.values, slot.path) if unchanged else from_text(text, slot.kind)
            except ValueError as error:
                self.add_error(slot.name, str(error))
                continue
            if value is not None:
                parent = self.result
                for key in slot.path[:-1]:
                    parent = parent.setdefault(key, {})
                parent[slot.path[-1]] = value
        try:
            check_json(self.result)
        except ValueError as error:
            self.add_error(None, str(error))


def slots_of(settings: TypeSettings, content: object, *values: Mapping[str, Any]) -> list[Slot]:
    schema, examples = settings.data_schema or {}, [settings.sample or {}, *values]
    known = [*_declared(schema), *(path for example in examples for path in _leaves(example))]
    liquid = " ".join(_LIQUID.findall(json.dumps(content)))
    used = [_OF_A_LIST.sub("", found)[1:] for found in _VARIABLE.findall(liquid)]
    paths = dict.fromkeys([*known, *[tuple(p.split(".")) for p in used if p][:MOST_FIELDS]])
    parents = {path[:length] for path in paths for length in range(len(path))}
    return [
        Slot(path, _schema_at(schema, path), _first(_at(example, path) for example in examples))
        for path in paths
        if path not in parents
    ]


def as_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def from_text(text: str, kind: str) -> Any:
    """Parse a field's text as a JSON `kind`, or None if it is empty. Raises ValueError."""
    if not (text := text.strip()):
        return None
    if kind == "array" and not text.startswith("["):
        return [item.strip() for item in text.splitlines() if item.strip()]
    if kind not in (*KINDS.values(), "integer"):
        return text
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if KINDS.get(type(value)) != kind.replace("integer", "number"):
        wanted = {"boolean": "true or false", "array": "a JSON list", "object": "a JSON object"}
        raise ValueError(f"Write {wanted.get(kind, 'a number, such as 12 or 9.5')}.")
    return value


def _declared(schema: Any, at: Path = ()) -> Iterator[Path]:
    if isinstance(schema, dict):
        properties = schema.get("properties", {})
        required = schema.get("required")
        for name in dict.fromkeys([*(required if isinstance(required, list) else ()), *properties]):
            yield (*at, name)
            yield from _declared(properties.get(name), (*at, name))


def _leaves(value: Mapping[str, Any], at: Path = ()) -> Iterator[Path]:
    for name, item in value.items():
        yield from _leaves(item, (*at, name)) if item and isinstance(item, dict) else [(*at, name)]


def _schema_at(schema: Any, path: Path) -> Mapping[str, Any]:
    found = _at(schema, tuple(part for name in path for part in ("properties", name)))
    return found if isinstance(found, dict) else {}


def _at(value: Any, path: Path) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def _first(values: Iterator[Any]) -> Any:
    return next((value for value in values if value is not None), None)
