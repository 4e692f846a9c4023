"""Form fields in Unfold's style, shared by the catalog's forms and the campaign form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.core.validators import ProhibitNullCharactersValidator
from unfold import widgets

Choices = Iterable[tuple[str, str]]
Row = dict[str, str]


class LongText(forms.CharField):
    """Keeps its white space, and undoes the CRLF that browsers send."""

    def to_python(self, value: Any) -> str:
        return str(value or "").replace("\r\n", "\n")


def line(label: str, help_text: str = "", hint: str = "", **options: Any) -> forms.CharField:
    """A one-line text field. Unfold shows `help_text` as HTML, here and in every other field."""
    box = widgets.UnfoldAdminTextInputWidget({"placeholder": hint})
    options.setdefault("required", False)
    return forms.CharField(label=label, help_text=help_text, widget=box, **options)


def lines(label: str, help_text: str = "", rows: int = 3, *, code: bool = False) -> LongText:
    # Django's widget: Unfold's loses a line break at the start of the text.
    classes = " ".join([*widgets.TEXTAREA_CLASSES, "source" * code])
    box = forms.Textarea({"rows": rows, "class": classes, "spellcheck": str(not code).lower()})
    return LongText(label=label, help_text=help_text, widget=box, required=False)


def number(label: str, help_text: str = "", hint: object = "", **options: Any) -> forms.FloatField:
    box = widgets.UnfoldAdminDecimalFieldWidget({"placeholder": hint})
    return forms.FloatField(label=label, help_text=help_text, widget=box, required=False, **options)


def whole(label: str, help_text: str = "", hint: object = "", **options: Any) -> forms.IntegerField:
    box = widgets.UnfoldAdminIntegerFieldWidget({"placeholder": hint})
    options["required"] = False
    return forms.IntegerField(label=label, help_text=help_text, widget=box, **options)


def select(label: str, choices: Choices = (), help_text: str = "", **options: Any) -> Any:
    options.setdefault("required", False)
    options.setdefault("widget", widgets.UnfoldAdminSelectWidget)
    return forms.ChoiceField(label=label, choices=list(choices), help_text=help_text, **options)


def ticks(label: str, choices: Choices, help_text: str = "", **options: Any) -> Any:
    options.setdefault("required", False)
    options["widget"] = widgets.UnfoldAdminCheckboxSelectMultipleWidget
    return forms.MultipleChoiceField(
        label=label, choices=list(choices), help_text=help_text, **options
    )


def tick(label: str, help_text: str = "") -> forms.BooleanField:
    box = widgets.UnfoldBooleanWidget
    return forms.BooleanField(label=label, help_text=help_text, widget=box, required=False)


def picker(label: str, kind: str, help_text: str = "") -> forms.CharField:
    """The browser's own picker for a `time` or a `datetime-local`. Its value stays text."""
    box = forms.TextInput({"type": kind, "class": " ".join(widgets.INPUT_CLASSES)})
    return forms.CharField(label=label, help_text=help_text, widget=box, required=False)


def named(names: Iterable[str], empty: str | None = None) -> list[tuple[str, str]]:
    return [*([] if empty is None else [("", empty)]), *((name, name) for name in names)]


@cache
def zones() -> list[tuple[str, str]]:
    return named(sorted(available_timezones() - {"localtime"}))


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    choices: Sequence[tuple[str, str]] = ()
    hint: str = ""
    suggestions: str = ""  # the id of a datalist


class RowsWidget(forms.Widget):
    template_name = "console/editor/rows.html"
    use_fieldset = True

    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__()
        self.columns = columns

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row]:
        """A row counts once something is typed in it, or its first column is chosen."""
        names = [column.name for column in self.columns]
        telling = {names[0], *(column.name for column in self.columns if not column.choices)}
        cells = zip_longest(*(data.getlist(f"{name}.{part}") for part in names), fillvalue="")
        rows = (dict(zip(names, map(str.strip, row), strict=True)) for row in cells)
        return [row for row in rows if any(row[part] for part in telling)]

    def get_context(self, name: str, value: Any, attrs: Mapping[str, Any] | None) -> dict[str, Any]:
        rows: list[Row] = [*(value or ()), {}]
        return {
            "name": name,
            "columns": self.columns,
            "rows": [[(column, row.get(column.name)) for column in self.columns] for row in rows],
            "classes": " ".join(widgets.INPUT_CLASSES),
        }


class Rows(forms.Field):
    """A table of short texts that grows as it is filled."""

    def __init__(self, label: str, *columns: Column, help_text: str = "") -> None:
        widget = RowsWidget(columns)
        super().__init__(label=label, help_text=help_text, widget=widget, required=False)

    def validate(self, value: list[Row]) -> None:
        ProhibitNullCharactersValidator()("".join(text for row in value for text in row.values()))
