from datetime import timedelta

import pytest

from preferences.models import Recipient
from tests.campaigns.people import NOW, members, user, where

pytestmark = pytest.mark.django_db

STORED = {
    "number": 42,
    "float": 42.0,
    "digits": "42",
    "padded": " 042.0 ",
    "exponent": "4.2E+01",
    "small": 9,
    "tenth": 0.1,
    "negative": "-3",
    "true": True,
    "false": False,
    "excel_true": "TRUE",
    "one": 1,
    "word": "pro",
    "capital": "Pro",
    "date": "2024-05-01",
    "nan": "NaN",
    "overflow": "1e999999",
    "long": "9" * 200_000,
    "arabic": "٤٢",
    "newline": "42\n",
    "array": ["pro"],
    "object": {"a": 42},
    "null": None,
    "empty": "",
}
FORTY_TWO = {"number", "float", "digits", "padded", "exponent"}
MISSING = {"null", "empty", "absent"}
EVERYONE = {*STORED, "absent"}


@pytest.mark.parametrize(
    ("op", "value", "expected"),
    [
        ("eq", 42, FORTY_TWO),
        ("eq", 0.1, {"tenth"}),
        ("eq", 1, {"one"}),
        ("eq", "42", {"number", "digits"}),
        ("eq", "pro", {"word"}),
        ("eq", '["pro"]', set()),
        ("eq", True, {"true", "excel_true"}),
        ("eq", False, {"false"}),
        ("ne", 42, EVERYONE - FORTY_TWO),
        ("ne", "pro", EVERYONE - {"word"}),
        ("in", ["pro", 9, False], {"word", "small", "false"}),
        ("gt", 9, FORTY_TWO),
        ("gt", "9", FORTY_TWO),
        ("gte", 9, FORTY_TWO | {"small"}),
        ("lt", 1, {"tenth", "negative"}),
        ("lte", 1, {"tenth", "negative", "one"}),
        ("gte", "a", {"word", "arabic"}),
        ("lt", "2024-06-01", {"date", "padded", "negative", "overflow"}),
        ("exists", True, EVERYONE - MISSING),
        ("exists", False, MISSING),
    ],
)
def test_an_attribute_of_any_type_is_either_matched_or_excluded(op, value, expected):
    Recipient.objects.bulk_create(
        Recipient(external_id=name, attributes={"x": stored}) for name, stored in STORED.items()
    )
    user("absent")
    assert members(where("attributes.x", op, value)) == expected
    assert members({"exclude": where("attributes.x", op, value)}) == EVERYONE - expected


def test_dots_reach_nested_attributes_and_spreadsheet_columns():
    user("nested", attributes={"address": {"city": "Oslo"}})
    user("flat", attributes={"address.city": "Oslo"})
    user("text", attributes={"address": "Oslo"})
    user("array", attributes={"address": ["Oslo"]})
    assert members(where("attributes.address.city", "eq", "Oslo")) == {"nested", "flat"}
    assert members(where("attributes.address.0", "eq", "Oslo")) == {"array"}


@pytest.mark.parametrize("text", ["it's", "100%s", "{user}", "<<text>>", 'a"b\\', "a__gt", "7"])
def test_names_and_values_stay_text(text):
    user("ana", name=text, attributes={text: text, "in": {text: text}})
    user("bo")
    for field in ("name", f"attributes.{text}", f"attributes.in.{text}"):
        assert members(where(field, "eq", text)) == {"ana"}


@pytest.mark.parametrize(
    ("field", "op", "value", "expected"),
    [
        ("user_id", "eq", 42, {"42"}),
        ("user_id", "in", ["bo", 42, "nobody"], {"42", "bo"}),
        ("name", "eq", "Ana", {"42"}),
        ("name", "ne", "Ana", {"bo", "blank"}),
        ("name", "lt", "B", {"42"}),
        ("email", "eq", "ANA@example.COM", {"42"}),
        ("email", "in", ["BO@example.com"], {"bo"}),
        ("email", "exists", False, {"blank"}),
        ("email_verified", "eq", False, {"bo"}),
        ("email_verified", "ne", False, {"42", "blank"}),
        ("phone", "eq", "+1 (202) 555-0123", {"42"}),
        ("phone", "gte", "+1", {"42"}),
        ("locale", "eq", "PT_br", {"42"}),
        ("timezone", "in", ["Europe/Oslo", "Asia/Tokyo"], {"bo"}),
        ("created_at", "lte", "2025-06-01T14:00:00+02:00", {"bo"}),
        ("created_at", "lt", "2025-06-01T14:00:00+02:00", set()),
        ("created_at", "eq", "2025-06-01T12:00:00Z", {"bo"}),
        ("created_at", "exists", False, set()),
    ],
)
def test_user_fields_are_either_matched_or_excluded(field, op, value, expected):
    user("42", name="Ana", email="Ana@Example.com", phone="+12025550123", locale="pt-BR")
    user("bo", name="Bo", email="bo@example.com", email_verified=False, timezone="Europe/Oslo")
    user("blank")
    Recipient.objects.update(created_at=NOW + timedelta(days=1))
    Recipient.objects.filter(external_id="bo").update(created_at=NOW)
    assert members(where(field, op, value)) == expected
    assert members({"exclude": where(field, op, value)}) == {"42", "bo", "blank"} - expected


def test_exists_needs_no_value():
    user("ana", attributes={"plan": "pro"})
    user("bo")
    assert members({"where": [{"field": "attributes.plan", "op": "exists"}]}) == {"ana"}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("pro", {"word"}),
        (42, FORTY_TWO),
        ("42", {"number", "digits"}),
        (True, {"true", "excel_true"}),
        (False, {"false"}),
    ],
)
def test_contains_reads_each_item_of_an_array_as_eq_reads_a_value(value, expected):
    for name, stored in STORED.items():
        user(name, attributes={"a": {"tags": ["other", stored]}})
        user(f"bare {name}", attributes={"a": {"tags": [] if name == "array" else stored}})
    user("absent")
    audience = where("attributes.a.tags", "contains", value)

    assert members(audience) == expected
    assert members({"all": True, "exclude": audience}) == members({"all": True}) - expected
