"""How Shopify's Liquid reads a value as text, a number or a list, which is how Ruby does."""

import json
import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from markupsafe import Markup

from templates.scope import UNSET, RenderError

Number = int | Decimal

SPACE = " \t\n\v\f\r"  # Python's own idea of white space takes in the no-break space too
LONGEST_NUMBER = 100

_FRACTION = re.compile(r"\s*-?[0-9]+\.[0-9]+\s*", re.ASCII)
_WHOLE = re.compile(r"\s*([+-]?[0-9]+(?:_[0-9]+)*)\s*", re.ASCII)
_KINDS: dict[type, str] = {
    type(None): "nil",
    bool: "true or false",
    str: "text",
    int: "a number",
    float: "a number",
    list: "a list",
    range: "a range",
    datetime: "a time",
    date: "a date",
}


def is_nil(value: object) -> bool:
    return value is None or value is UNSET


def is_true(value: object) -> bool:
    return value is not None and value is not False and value is not UNSET


def is_empty(value: object) -> bool:
    return isinstance(value, str | list | dict) and not value


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip(SPACE)
    return not is_true(value) or is_empty(value)


def kind_of(value: object) -> str:
    """The value's type in words, for errors, which must not quote the value."""
    return next((name for kind, name in _KINDS.items() if isinstance(value, kind)), "an object")


def output(value: object) -> str:
    """What `{{ }}` writes."""
    if isinstance(value, str):
        return value
    return joined([text(item) for item in items(value)]) if type(value) is list else text(value)


def joined(texts: list[str], between: str = "") -> str:
    """Join texts. If any is captured HTML, the others are escaped and the result is HTML."""
    has_html = any(type(piece) is Markup for piece in texts)
    return (Markup.escape(between) if has_html else between).join(texts)


def text(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case int():
            return str(value)
        case float():
            digits, e, exponent = repr(value).partition("e")
            return (digits if "." in digits else f"{digits}.0") + e + exponent
        case list():
            return f"[{', '.join(map(_quoted, value))}]"
        case dict():
            return "{" + ", ".join(f"{_quoted(k)}=>{_quoted(v)}" for k, v in value.items()) + "}"
        case range():
            return f"{value.start}..{value.stop - 1}"
        case datetime():
            return value.strftime("%Y-%m-%d %H:%M:%S %z").strip()
        case date() | Decimal():
            return str(value)
    return ""


def plain(value: object) -> str:
    """Captured HTML as the text that it shows, so that no entity is cut or counted."""
    return value.unescape() if type(value) is Markup else text(value)


def number(value: object) -> Number:
    """A value as a number. Text gives its leading digits, and anything else gives 0."""
    if type(value) is int:
        return value
    if isinstance(value, float | Decimal):
        return Decimal(str(value))
    if not isinstance(value, str):
        return 0
    if _FRACTION.fullmatch(value):
        return Decimal(_within_limit(value))
    return int(_within_limit(match[1])) if (match := _WHOLE.match(value)) else 0


def integer(value: object) -> int:
    if type(value) is int:
        return value
    if isinstance(value, str) and _WHOLE.fullmatch(value):
        return int(_within_limit(value))
    given = "a fraction" if isinstance(value, float) else kind_of(value)
    raise RenderError(f"needs a whole number, not {given}")


def items(value: object) -> list[Any]:
    """What a filter for lists works on: nested lists flattened, or one value by itself."""
    if isinstance(value, list):
        return list(_flattened(value))
    if isinstance(value, range):
        return list(value)
    return [] if is_nil(value) else [value]


def size(value: object) -> int | None:
    if isinstance(value, str):
        return len(plain(value))
    if type(value) is int:
        return 8  # Ruby counts its bytes
    return len(value) if isinstance(value, list | dict | range) else None


def first(value: object) -> object:
    if isinstance(value, dict):
        return next(map(list, value.items()), None)
    if isinstance(value, str):
        return plain(value)[:1]
    if isinstance(value, range):
        return value.start
    return value[0] if isinstance(value, list) and value else None


def last(value: object) -> object:
    if isinstance(value, str):
        return plain(value)[-1:]
    if isinstance(value, range):
        return value.stop - 1
    return value[-1] if isinstance(value, list) and value else None


def _flattened(values: list[Any]) -> Iterator[object]:
    for value in values:
        if isinstance(value, list):
            yield from _flattened(value)
        else:
            yield value


def _quoted(value: object) -> str:
    if isinstance(value, str):
        return json.dumps(plain(value), ensure_ascii=False)
    return "nil" if value is None else text(value)


def _within_limit(digits: str) -> str:
    if len(digits) > LONGEST_NUMBER:
        raise RenderError("has a number that is too large")
    return digits
