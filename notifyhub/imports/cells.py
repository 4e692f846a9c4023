"""What one cell says. Each reader raises ValueError, with a reason, rather than guess."""

import re
from collections.abc import Callable
from functools import lru_cache, partial

import phonenumbers

from notifyhub.imports.addresses import read_email, read_phone
from preferences.addresses import check_user_id
from preferences.clock import normalise_timezone
from templates.locales import normalise_locale

LONGEST_TEXT = 255
FORMULA_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}
# Excel writes TRUE and FALSE in its own language.
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "on"), True),
    **dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "off"), False),
    **dict.fromkeys(("falsch", "faux", "falso", "onwaar"), False),
}
_NO_IDS = {"null", "none", "nan", "n/a", "\\n", "total", "totals", "grand total", "sum"}
_EXPONENT = re.compile(r"\+?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+")
_DECIMAL = re.compile(r"\+?\d+[.,]00?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_LOCAL_NUMBER = re.compile(r"-?(?:\d+,\d+|\d{1,3}(?:[,.'\s]\d{3})+[,.]\d+|\d{1,3}(?:\s\d{3})+)")
_LOCAL_DATE = re.compile(r"(?:\d\d?[/.-]\d\d?[/.-]|\d\d?[ -][^\W\d]{3,9}[ -])\d{4}\b|\d{4}/\d")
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
        "email": read_email,
        "phone": partial(_phone, region or None),
        "locale": _locale,
        "timezone": normalise_timezone,
        "unsubscribed": yes_or_no,
    }


def yes_or_no(text: str) -> bool:
    if (answer := _ANSWERS.get(text.lower())) is None:
        raise ValueError("Write yes or no, or leave the cell empty.")
    return answer


def caution_about(attribute: str) -> str:
    """1,234 and 01/02/2027 each have two readings, so they stay text; say what that means."""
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


def _phone(region: str | None, text: str) -> str:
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
        raise ValueError(f"This {error}.") from None


def _check_not_mangled(text: str) -> None:
    if _EXPONENT.fullmatch(text):
        raise ValueError(f"A spreadsheet turned this into an exponent and lost digits. {_AS_TEXT}")
    if _DECIMAL.fullmatch(text):
        raise ValueError(f"A spreadsheet turned this into a decimal number. {_AS_TEXT}")
