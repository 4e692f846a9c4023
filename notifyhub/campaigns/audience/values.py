"""The values that a condition may compare with. Each function raises ValueError for others."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from preferences.addresses import normalise_phone
from templates.locales import fallbacks, normalise_locale

Value = str | bool | Decimal | datetime

LONGEST_TEXT = 1000
# Read by both Python and PostgreSQL. With the length limit, whatever matches fits `numeric`.
NUMBER = r"^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9][0-9]?[0-9]?)? *$"
LONGEST_NUMBER = 100


def text(value: object) -> str:
    if value is None or value == "":
        raise ValueError('Give a value. To find users without one, use "exists" with false.')
    if not isinstance(value, str):
        raise ValueError("Give text, in quotes.")
    if len(value) > LONGEST_TEXT:
        raise ValueError(f"Text has at most {LONGEST_TEXT:,} characters.")
    if re.search("[\x00\ud800-\udfff]", value):
        raise ValueError("Text cannot hold a null character or half of a surrogate pair.")
    return value


def user_id(value: object) -> str:
    return text(str(value) if type(value) is int else value)


def phone(value: object) -> str:
    return normalise_phone(text(value))


def locale(value: object) -> str:
    """Normalised as users' locales are, so that `iw` finds `he`."""
    return normalise_locale(name) if fallbacks(name := text(value)) else name


def boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("Give true or false, without quotes.")
    return value


def time(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(text(value))
        if moment.tzinfo:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError("Give a time with its offset: 2027-03-01T09:00:00Z.")


def scalar(value: object) -> Value:
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        if not abs(value) < 1e100:
            raise ValueError("A number lies between -1e100 and 1e100.")
        return Decimal(str(value))
    if isinstance(value, dict | list):
        raise ValueError('Give text, a number, true or false. For several values, use "in".')
    return text(value)


def ordered(value: object) -> Value:
    """Read a quoted number as a number, or "100" would sort before "18"."""
    if isinstance(value, bool):
        raise ValueError("Give a number or text: true and false have no order.")
    if isinstance(value, str) and len(value) <= LONGEST_NUMBER and re.match(NUMBER, value):
        return Decimal(value)
    return scalar(value)
