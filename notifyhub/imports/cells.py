"""Parsers for single cells. Each raises ValueError with a reason instead of guessing."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import phonenumbers

from notifyhub.delivery.intake.payloads import check_json
from notifyhub.imports.addresses import read_email, read_phone
from notifyhub.imports.consent_values import Answer, answer_in
from notifyhub.imports.languages import locale_named
from preferences.addresses import check_user_id
from preferences.clock import normalise_timezone
from templates.locales import normalise_locale

LONGEST_TEXT = 255
FORMULA_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}
_NO_IDS = {"null", "none", "nan", "n/a", "\\n", "total", "totals", "grand total", "sum"}
_EXPONENT = re.compile(r"\+?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+")
_DECIMAL = re.compile(r"\+?\d+[.,]00?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_LOCAL_NUMBER = re.compile(r"-?(?:\d+,\d+|\d{1,3}(?:[,.'\s]\d{3})+[,.]\d+|\d{1,3}(?:\s\d{3})+)")
_LOCAL_DATE = re.compile(r"(?:\d\d?[/.-]\d\d?[/.-]|\d\d?[ -][^\W\d]{3,9}[ -])\d{4}\b|\d{4}/\d")
_MARKED = re.compile(r"""'([-+(]{0,2}\d[\d ()./+-]*)|="([^"]+)\"""")
_AS_TEXT = "Format the column as text, and fill it again from the source."


def normalise_region(text: str) -> str:
    region = text.strip().upper()
    if region and region not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError(f"{text!r} is not a country code. Use two letters, such as US, GB or ES.")
    return region


def field_readers(region: str) -> dict[str, Callable[[str], object]]:
    return {
        "user_id": _user_id,
        "name": _name,
        "email": _email,
        "phone": partial(_phone, region or None),
        "locale": _locale,
        "timezone": _timezone,
    }


def unmarked(text: str) -> str:
    """Unwrap `'02101` or `="02101"`, which exports write so that spreadsheets keep the zero."""
    marked = text.startswith(("'", "=")) and _MARKED.fullmatch(text)
    return (marked[1] or marked[2]) if marked else text


def yes_or_no(text: str) -> bool:
    answer = answer_in(text)
    if answer not in (Answer.YES, Answer.SUBSCRIBED, Answer.NO, Answer.LEFT):
        raise ValueError("Write yes or no, or leave the cell empty.")
    return answer in (Answer.YES, Answer.SUBSCRIBED)


def name_part(text: str) -> str:
    """Clean a first or last name. It is also stored as an attribute, so no value is an error."""
    return " ".join(_CONTROL.sub(" ", text).split())


def json_object(text: str) -> dict[str, Any]:
    """Parse a JSON object of attributes. Null values are ignored, like empty cells."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError('Write a JSON object, such as {"plan": "pro"}.') from None
    check_json({} if found is None else found)
    return {name: value for name, value in (found or {}).items() if value is not None}


def caution_about(attribute: str) -> str:
    """A warning if the value stays text because it is ambiguous, like 1,234 or 01/02/2027."""
    if _LOCAL_NUMBER.fullmatch(attribute):
        return f"{attribute!r} stays text. For audiences to compare numbers, write them as 1234.5."
    if _LOCAL_DATE.match(attribute):
        return f"{attribute[:30]!r} stays text. For audiences to order dates, write 2027-03-01."
    return ""


def _user_id(text: str) -> str:
    _check_not_mangled(text)
    if text.lower() in _NO_IDS or not _LETTER_OR_DIGIT.search(text):
        raise ValueError("This is a placeholder or a total, not an id. Empty the cell or the row.")
    if len(text) > LONGEST_TEXT or not text.isprintable():
        raise ValueError(f"A user id has at most {LONGEST_TEXT} characters, all of them printable.")
    return check_user_id(text)


def _name(text: str) -> str:
    if "@" in text.partition("\n")[2]:
        raise ValueError("This holds other rows. Look for a quote that is not closed.")
    name = " ".join(text.split())
    if len(name) > LONGEST_TEXT or _CONTROL.search(name):
        raise ValueError(f"A name has at most {LONGEST_TEXT} characters, and no control codes.")
    return name


def _email(text: str) -> str:
    return read_email(_first(text))


def _phone(region: str | None, text: str) -> str:
    text = _first(text)
    _check_not_mangled(text)
    if not region and text[0].isdecimal():
        raise ValueError(
            "The number has no + and country code; a spreadsheet may have dropped them. "
            "Write it like +12025550123, or give the import a region."
        )
    return read_phone(text, region)


@lru_cache(maxsize=1024)
def _locale(text: str) -> str:
    try:
        return normalise_locale(text)
    except ValueError as error:
        if named := locale_named(text[:LONGEST_TEXT]):
            with suppress(ValueError):
                return normalise_locale(named)
        raise ValueError(f"This {error}.") from None


def _timezone(text: str) -> str:
    return normalise_timezone(text.replace("_slash_", "/"))  # as HubSpot writes it


def _first(text: str) -> str:
    """The first address. Google Contacts joins addresses that share a label with ` ::: `."""
    return text.partition(" ::: ")[0]


def _check_not_mangled(text: str) -> None:
    if _EXPONENT.fullmatch(text):
        raise ValueError(f"A spreadsheet turned this into an exponent and lost digits. {_AS_TEXT}")
    if _DECIMAL.fullmatch(text):
        raise ValueError(f"A spreadsheet turned this into a decimal number. {_AS_TEXT}")
