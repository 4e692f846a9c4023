"""The form for a campaign's audience. `parse_audience` validates the result."""

import json
import re
from collections.abc import Sequence
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminFileFieldWidget

from notifyhub.campaigns.audience import parts_of
from notifyhub.campaigns.audience.fields import COLUMNS
from notifyhub.campaigns.lists import lists_beginning
from notifyhub.console.admin.catalog import fields
from notifyhub.console.admin.catalog.data_fields import as_text
from notifyhub.delivery.intake.payloads import check_json
from preferences.models import Recipient

LARGEST_AREA = 2 * 1024 * 1024
RECENT_USERS = 200
SUGGESTED_LISTS = 50
OPERATORS = {
    "eq": "is",
    "ne": "is not",
    "in": "is one of",
    "gt": "is more than",
    "gte": "is at least",
    "lt": "is less than",
    "lte": "is at most",
    "exists": "has a value",
    "absent": "has no value",
    "contains": "has the item",
}
POSITIONS = {"last": "last known position", "home": "home", "work": "workplace"}
_FIELD_FOR_PATH = {
    "list": "list",
    "where": "where",
    "any": "any_where",
    "exclude.list": "exclude_list",
    "exclude.where": "exclude_where",
    "near.lat": "lat",
    "near.lon": "lon",
    "near.radius_m": "radius_km",
    "near.max_age": "max_age",
    "within.max_age": "max_age",
    "within.geojson": "area_file",
}


def condition_rows(label: str, help_text: str = "") -> fields.Rows:
    return fields.Rows(
        label,
        fields.Column("field", "Field", hint="plan, city or locale", suggestions="user-fields"),
        fields.Column("op", "Test", list(OPERATORS.items())),
        fields.Column("value", "Value", hint="a value"),
        help_text=help_text,
    )


def _list(label: str, name: str) -> forms.CharField:
    """Not a menu, since there may be millions. The live preview suggests names as one is typed."""
    field = fields.line(label, hint="the start of its name")
    field.widget.attrs |= {"list": f"suggested-{name}", "autocomplete": "off"}
    return field


class AudienceForm(forms.Form):
    prefix = "audience"

    start = fields.select(
        "Start from",
        [("", ""), ("all", "All users"), ("list", "A list"), ("upload", "A file that I upload")],
        required=True,
    )
    list = _list("List", "list")
    where = condition_rows(
        "Only those for whom all of this holds", "With “is one of”, put commas between the values."
    )
    any_where = condition_rows("And for whom at least one of these holds")
    place = fields.select(
        "Place", [("", "Anywhere"), ("near", "Near a point"), ("within", "Inside an area")]
    )
    lat = fields.number("Latitude", hint="40.4168")
    lon = fields.number("Longitude", hint="-3.7038")
    radius_km = fields.number("Radius in km", hint=5, min_value=0.001, max_value=100_000)
    area_file = forms.FileField(
        label="Area",
        required=False,
        widget=UnfoldAdminFileFieldWidget,
        help_text="A GeoJSON file of polygons, as map tools export it.",
    )
    area = forms.JSONField(required=False, widget=forms.HiddenInput)
    kind = fields.select("Judged by", [(key, text.capitalize()) for key, text in POSITIONS.items()])
    max_age = fields.line("Reported within", hint="any time, or 24h")
    exclude_list = _list("Leave out the list", "exclude_list")
    exclude_where = condition_rows(
        "Leave out those for whom all of this holds", "With a list too, only its members who match."
    )

    def __init__(self, posted: Any, files: Any, stored: dict[str, Any]) -> None:
        super().__init__(posted and posted.copy(), posted and files, initial=_initial(stored))
        self.stored = self.result = stored

    @staticmethod
    def can_show(audience: dict[str, Any]) -> bool:
        """Whether the form can express it. The API also allows two places, and more nesting."""
        return (
            set(audience.get("exclude", ())) <= {"list", "where"}
            and not {"near", "within"} <= set(audience)
            and all(_is_one_condition(option) for option in audience.get("any", ()))
        )

    def suggested_lists(self) -> dict[str, Any]:
        typed = {name: str(self[name].value() or "").strip() for name in ("list", "exclude_list")}
        return {name: lists_beginning(text)[:SUGGESTED_LISTS] for name, text in typed.items()}

    def suggestions(self) -> Any:
        return suggested_fields()

    def clean_area_file(self) -> None:
        """Copy the file to a hidden field, since a browser forgets a file on redisplay."""
        if file := self.cleaned_data["area_file"]:
            try:
                area = json.loads(file.read(2 * LARGEST_AREA))
                check_json(area, LARGEST_AREA)
            except (ValueError, RecursionError):
                raise forms.ValidationError("This is not a GeoJSON file of up to 2 MB.") from None
            self.data[self.add_prefix("area")] = json.dumps(area)  # type: ignore[index]

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        if given["start"] != "all" and not given["list"]:
            self.add_error("list", "Choose a list.")
            return
        excluded = self._selection(given["exclude_list"], given["exclude_where"])
        chosen = self._selection(given["list"] if given["start"] != "all" else "", given["where"])
        if options := [{"where": [each]} for each in self._where(given["any_where"])]:
            chosen["any"] = options
        self.result = (chosen | self._place() or {"all": True}) | (
            {"exclude": excluded} if excluded else {}
        )

    def add_problem(self, path: str, text: str) -> None:
        field = next(
            (name for start, name in _FIELD_FOR_PATH.items() if path.startswith(start)), None
        )
        row = re.search(r"(?:any|where)\.(\d+)", path)
        self.add_error(field, f"Row {int(row[1]) + 1}: {text}" if row else text)

    def _selection(self, list_name: str, rows: Any) -> dict[str, Any]:
        parts = (("list", list_name), ("where", self._where(rows)))
        return {key: value for key, value in parts if value}

    def _where(self, rows: Any) -> Any:
        earlier = [each for part in parts_of(self.stored) for each in part.get("where", ())]
        return where_of(rows, earlier)

    def _place(self) -> dict[str, Any]:
        given = self.cleaned_data
        terms = {name: given[name] for name in ("kind", "max_age") if given[name]}
        if given["place"] == "near":
            radius = round((given["radius_km"] or 0) * 1000, 3)
            return {"near": {"lat": given["lat"], "lon": given["lon"], "radius_m": radius, **terms}}
        if given["place"] == "within":
            if not given["area"]:
                self.add_error("area_file", "Choose a file.")
            return {"within": {"geojson": given["area"], **terms}}
        return {}


def _is_one_condition(audience: dict[str, Any]) -> bool:
    return audience.keys() == {"where"} and len(audience["where"]) == 1


def suggested_fields() -> list[str]:
    newest = Recipient.objects.order_by("-id").values_list("attributes", flat=True)
    return [*sorted({name for one in newest[:RECENT_USERS] for name in one})[:100], *COLUMNS]


def where_of(rows: Sequence[fields.Row], earlier: Sequence[Any]) -> list[Any]:
    """A row that was not edited keeps its value's type, which its text does not show."""
    return [next((c for c in earlier if row_of(c) == row), _condition(row)) for row in rows]


def row_of(condition: dict[str, Any]) -> fields.Row:
    field, op, value = condition["field"], condition["op"], condition.get("value", True)
    short = field.removeprefix("attributes.")
    if op == "exists":
        op, value = "exists" if value else "absent", ""
    text = ", ".join(map(as_text, value)) if op == "in" else as_text(value)
    return {"field": field if short in COLUMNS else short, "op": op, "value": text}


def _condition(row: fields.Row) -> dict[str, Any]:
    """Values stay text: an attribute matches its text whatever its type, and 007 is not 7."""
    field, op = row["field"], row["op"]
    if field and field not in COLUMNS and not field.startswith("attributes."):
        field = f"attributes.{field}"
    if op in ("exists", "absent"):
        return {"field": field, "op": "exists", "value": op == "exists"}
    if op == "in":
        values = [_value(field, part.strip()) for part in row["value"].split(",") if part.strip()]
        return {"field": field, "op": op, "value": values}
    return {"field": field, "op": op, "value": _value(field, row["value"])}


def _value(field: str, text: str) -> object:
    if field == "email_verified":
        return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower(), text)
    if field == "created_at" and re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return f"{text}T00:00:00Z"
    return text


def _initial(audience: dict[str, Any]) -> dict[str, Any]:
    if not audience:
        return {}
    place = next((key for key in ("near", "within") if key in audience), "")
    terms, excluded = audience.get(place, {}), audience.get("exclude", {})
    return {
        **terms,
        "start": "list" if "list" in audience else "all",
        "list": audience.get("list"),
        "where": [*map(row_of, audience.get("where", ()))],
        "any_where": [row_of(option["where"][0]) for option in audience.get("any", ())],
        "place": place,
        "radius_km": terms["radius_m"] / 1000 if place == "near" else None,
        "area": terms.get("geojson"),
        "exclude_list": excluded.get("list"),
        "exclude_where": [*map(row_of, excluded.get("where", ()))],
    }
