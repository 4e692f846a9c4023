"""Liquid's filters, made to escape once, treat null as empty and stay within the limits."""

import html
import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from liquid import Environment, Undefined
from liquid.stringify import to_liquid_string
from markupsafe import Markup, escape

from templates import formats
from templates.scope import MAX_CHARACTERS, MAX_ITEMS, RenderError, Scope, too_long

MAX_UNIQ = 1_000  # Liquid compares every pair

_TAGS = re.compile(r"(?is)<(script|style)\b.*?(</\1>|$)|<!--.*?(-->|$)|</?[a-z][^<>]*>")
# Liquid would write Python's None and True into the text.
_TAKE_TEXT = {"append", "prepend"} | {
    verb + which for verb in ("remove", "replace") for which in ("", "_first", "_last")
}
# These would cut or encode the entities of captured HTML, so they are given its text.
_READ_TEXT = {"base64_encode", "base64_url_safe_encode", "size", "slice", "url_encode"} | {
    "truncate",
    "truncatewords",
}


def install(environment: Environment) -> None:
    own: dict[str, Callable[..., object]] = {
        "escape": _escape if environment.autoescape else _text,
        "join": _join,
        "json": _json,
        "strip_html": _strip_html,
        "truncate": _truncate,
    }
    if not environment.autoescape:
        own["escape_once"] = _text
    for name, function in environment.filters.items():
        if getattr(function, "with_environment", False):
            environment.filters[name] = partial(function, environment=environment)
    environment.filters |= own | formats.FILTERS


def call(
    name: str, function: Callable[..., object], scope: Scope, /, *values: Any, **options: Any
) -> object:
    scope.check_time()
    if name in formats.FILTERS:
        values = (scope, *(None if isinstance(v, Undefined) else v for v in values))
    elif name in _TAKE_TEXT:
        values = tuple(map(_text, values))
    elif name in _READ_TEXT and isinstance(values[0], Markup):
        values = (values[0].unescape(), *values[1:])
    _refuse_costly(name, values)
    try:
        return _bounded(function(*values, **options))
    except RenderError:
        raise
    except Exception:
        # Liquid's own message would quote the value.
        raise RenderError(f"the filter {name} cannot work on what it was given") from None


def _refuse_costly(name: str, values: tuple[Any, ...]) -> None:
    """Other filters grow a value a few times at most, so their results are measured afterwards."""
    if name == "replace" and len(values) == 3:
        text, old, new = values
        if text.count(old) * len(new) > MAX_CHARACTERS:
            raise too_long()
    elif name == "uniq" and _count(values[0]) > MAX_UNIQ:
        raise RenderError(f"uniq takes at most {MAX_UNIQ:,} items")


def _bounded(value: object) -> object:
    if isinstance(value, int) and value.bit_length() > 256:
        raise RenderError("a number is too large")
    if isinstance(value, list) and len(value) > MAX_ITEMS:
        raise RenderError(f"makes a list of more than {MAX_ITEMS:,} items")
    if isinstance(value, str | list):
        _room_after(value, MAX_CHARACTERS)
    if isinstance(value, str) and "\x00" in value:  # decoded from %00; PostgreSQL cannot store it
        return value.replace("\x00", "")
    return value


def _room_after(value: object, room: int) -> int:
    """A short list can hold one long text many times over."""
    room -= len(value) + 1 if isinstance(value, str) else 8
    if room < 0:
        raise too_long()
    if isinstance(value, list | tuple | dict):
        for item in value.items() if isinstance(value, dict) else value:
            room = _room_after(item, room)
    return room


def _count(value: object) -> int:
    if isinstance(value, range):
        return len(value)
    return sum(map(_count, value)) if isinstance(value, list | tuple) else 1


def _text(value: object) -> str:
    return to_liquid_string(value, autoescape=False)


def _escape(value: object) -> Markup:
    return escape(_text(value))


def _join(items: object, separator: object = " ") -> str:
    texts = [_text(i) for i in (items if isinstance(items, list | tuple | range) else [items])]
    between = _text(separator)
    if len(texts) * len(between) > MAX_CHARACTERS:
        raise too_long()
    has_html = any(isinstance(text, Markup) for text in texts)
    return (escape(between) if has_html else between).join(texts)


def _json(value: object) -> str:
    def plain(item: object) -> object:
        if isinstance(item, Undefined):
            return None
        return dict(item) if isinstance(item, Mapping) else str(item)

    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=plain)


def _strip_html(value: object) -> str:
    return html.unescape(_TAGS.sub("", _text(value)))


def _truncate(value: object, length: int | str = 50, end: object = "...") -> str:
    """python-liquid's also cuts a text that fits exactly."""
    text, length, end = _text(value), int(length), _text(end)
    return text if len(text) <= length else text[: max(length - len(end), 0)] + end
