"""Every filter by name, and the limits on what one may give back.

python-liquid's standard filters read values as Python does, so nil, halves, fractions and lists
come out otherwise than in Shopify's Liquid. Those here read them through `templates.values`.
"""

import json
from collections.abc import Callable
from typing import Any

from templates import formats, values
from templates.filters import arithmetic, lists, texts
from templates.scope import MAX_CHARACTERS, MAX_ITEMS, RenderError, Scope, too_long

Filters = dict[str, Callable[..., object]]


def call(
    name: str, function: Callable[..., object], scope: Scope, /, *given: Any, **options: Any
) -> object:
    scope.check_time()
    try:
        if name in formats.FILTERS:
            return _bounded(function(scope, *given, **options))
        return _bounded(function(*given, **options))
    except RenderError as error:
        raise RenderError(f"the filter {name} {error}") from None
    except Exception:
        # Python's own message may quote the value.
        kinds = " and ".join(map(values.kind_of, given))
        raise RenderError(f"the filter {name} cannot work on {kinds}") from None


def _default(value: object, fallback: object = "", *, allow_false: object = False) -> object:
    if value is False and values.is_true(allow_false):
        return value
    return value if values.is_true(value) and not values.is_empty(value) else fallback


def _json(value: object) -> str:
    def written(item: object) -> object:
        return list(item) if isinstance(item, range) else values.text(item)

    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=written)


def _bounded(value: object) -> object:
    if isinstance(value, str):
        if len(value) >= MAX_CHARACTERS:
            raise too_long()
        # A null may be decoded from %00, and PostgreSQL cannot store it.
        return value.replace("\x00", "") if "\x00" in value else value
    if isinstance(value, int) and value.bit_length() > 256:
        raise RenderError("makes a number that is too large")
    if isinstance(value, list):
        if len(value) > MAX_ITEMS:
            raise RenderError(f"makes a list of more than {MAX_ITEMS:,} items")
        _room_after(value, MAX_CHARACTERS)
    return value


def _room_after(value: object, room: int) -> int:
    """The room left after `value`, counting every item: a short list can repeat one long text."""
    room -= len(value) + 1 if isinstance(value, str) else 8
    if room < 0:
        raise too_long()
    if isinstance(value, list | tuple | dict):
        for item in value.items() if isinstance(value, dict) else value:
            room = _room_after(item, room)
    return room


IN_TEXT: Filters = {
    **arithmetic.FILTERS,
    **lists.FILTERS,
    **texts.FILTERS,
    **formats.FILTERS,
    "default": _default,
    "json": _json,
}
IN_HTML: Filters = IN_TEXT | texts.IN_HTML
