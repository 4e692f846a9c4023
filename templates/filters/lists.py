"""The standard filters for lists."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cmp_to_key, wraps
from typing import Any

from templates import values
from templates.comparisons import as_number, equal
from templates.filters.arithmetic import result
from templates.scope import MAX_CHARACTERS, RenderError, too_long
from templates.values import is_nil, is_true, items, kind_of, text

MAX_UNIQ = 1_000

Filter = Callable[..., object]


class _NoFields(Exception):
    """The item has no fields: it is nil, true, false or a fraction."""


def _nil_without_fields(function: Filter) -> Filter:
    @wraps(function)
    def apply(*given: object, **options: object) -> object:
        try:
            return function(*given, **options)
        except _NoFields:
            return None

    return apply


def _field(item: object, name: object) -> object:
    """An item's field. As in Ruby, a string's field is the name itself, if the string
    contains it.
    """
    if isinstance(item, dict):
        return item.get(name) if isinstance(name, str) else None
    if isinstance(item, str) and isinstance(name, str):
        return name if name in item else None
    if type(item) is int and type(name) is int:
        return item == name
    if isinstance(item, str) or type(item) is int:
        raise RenderError(f"cannot look for {kind_of(name)} as a field of {kind_of(item)}")
    raise _NoFields


def _field_or_nil(item: object, name: object) -> object:
    try:
        return _field(item, name)
    except _NoFields:
        return None


def _keyed(value: object, key: object) -> list[tuple[Any, Any]]:
    """Pairs of each item's `key` field and the item. With no key, the item is its own key."""
    return [(item if key is None else _field(item, key), item) for item in items(value)]


def _tested(value: object, name: object, wanted: object) -> Iterator[tuple[bool, object]]:
    for item in items(value):
        found = _field(item, name)
        yield (is_true(found) if is_nil(wanted) else equal(found, wanted)), item


def _where(given: object, attr: object, value: object = None) -> object:
    return [item for passes, item in _tested(given, attr, value) if passes]


def _reject(given: object, attr: object, value: object = None) -> object:
    return [item for passes, item in _tested(given, attr, value) if not passes]


def _has(given: object, attr: object, value: object = None) -> object:
    return any(passes for passes, _ in _tested(given, attr, value))


def _find(given: object, attr: object, value: object = None) -> object:
    return next((item for passes, item in _tested(given, attr, value) if passes), None)


def _find_index(given: object, attr: object, value: object = None) -> object:
    return next((at for at, (passes, _) in enumerate(_tested(given, attr, value)) if passes), None)


def _compact(value: object, key: object = None) -> object:
    return [item for found, item in _keyed(value, key) if not is_nil(found)]


def _uniq(value: object, key: object = None) -> object:
    if len(given := items(value)) < 2:
        return given
    if len(given) > MAX_UNIQ:
        raise RenderError(f"takes at most {MAX_UNIQ:,} items")
    distinct: dict[tuple[str, str], object] = {}
    for found, item in _keyed(given, key):
        distinct.setdefault((kind_of(found), values.plain(found)), item)
    return list(distinct.values())


def _sort(value: object, key: object = None) -> object:
    keyed = _keyed(value, key)
    known = [pair for pair in keyed if pair[0] is not None]
    if all(isinstance(found, str) for found, _ in known):
        known.sort(key=lambda pair: pair[0])
    elif all(as_number(found) is not None for found, _ in known):
        known.sort(key=lambda pair: as_number(pair[0]) or 0)
    else:
        known.sort(key=cmp_to_key(_order))
    return [item for _, item in known] + [item for found, item in keyed if found is None]


def _order(first: tuple[Any, Any], second: tuple[Any, Any]) -> int:
    one, other = first[0], second[0]
    if one == other:
        return 0
    if isinstance(one, list) and isinstance(other, list):
        return -1 if one < other else 1
    raise RenderError(f"cannot compare {kind_of(one)} with {kind_of(other)}")


def _sort_natural(value: object, key: object = None) -> object:
    def rank(pair: tuple[Any, Any]) -> tuple[bool, bytes]:
        return pair[0] is None, text(pair[0]).encode().lower()

    return [item for _, item in sorted(_keyed(value, key), key=rank)]


def _map(value: object, key: object) -> object:
    return [_field_or_nil(item, key) for item in items(value)]


def _sum(value: object, key: object = None) -> object:
    total: int | Decimal = sum(
        map(values.number, items(value if key is None else _map(value, key)))
    )
    return result(total)


def _concat(value: object, other: object) -> object:
    if not isinstance(other, list):
        raise RenderError(f"needs a list, not {kind_of(other)}")
    return items(value) + other


def _join(value: object, separator: object = " ") -> object:
    texts, between = [text(item) for item in items(value)], text(separator)
    if len(texts) * len(between) > MAX_CHARACTERS:
        raise too_long()
    return values.joined(texts, between)


FILTERS: dict[str, Filter] = {
    "compact": _nil_without_fields(_compact),
    "concat": _concat,
    "find": _nil_without_fields(_find),
    "find_index": _nil_without_fields(_find_index),
    "first": values.first,
    "has": _nil_without_fields(_has),
    "join": _join,
    "last": values.last,
    "map": _map,
    "reject": _nil_without_fields(_reject),
    "reverse": lambda value: items(value)[::-1],
    "size": lambda value: values.size(value) or 0,
    "sort": _nil_without_fields(_sort),
    "sort_natural": _nil_without_fields(_sort_natural),
    "sum": _sum,
    "uniq": _nil_without_fields(_uniq),
    "where": _nil_without_fields(_where),
}
