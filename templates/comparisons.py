"""Liquid's operators. They are Shopify's, but for numeric text, which compares as a number."""

import operator
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

from markupsafe import Markup

from templates.scope import RenderError
from templates.values import LONGEST_NUMBER, is_nil, is_true, kind_of, plain, text

# The same text that an audience takes for a number.
_NUMERIC = re.compile(r" *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,3})? *")
_NUMBERS = (int, float, Decimal)


def equal(left: object, right: object) -> bool:
    """Liquid's `==`. Two strings compare as text even if numeric: the postcode 01234 is
    not 1234.
    """
    if isinstance(left, str) and isinstance(right, str):
        return left == right or (type(left) is not type(right) and plain(left) == plain(right))
    if type(left) in _NUMBERS or type(right) in _NUMBERS:
        return as_number(left) == as_number(right)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    return left == right or (is_nil(left) and is_nil(right))


def contains(whole: object, part: object) -> bool:
    if not is_true(whole) or not is_true(part):
        return False
    if isinstance(whole, str):
        return text(part) in whole or (type(whole) is Markup and plain(part) in plain(whole))
    if isinstance(whole, list):
        return any(equal(item, part) for item in whole)
    if isinstance(whole, range):
        return (number := as_number(part)) is not None and whole.start <= number <= whole.stop - 1
    return isinstance(whole, dict) and isinstance(part, str) and part in whole


def as_number(value: Any) -> int | Decimal | None:
    if type(value) is int:
        return value
    if isinstance(value, str):
        numeric = len(value) <= LONGEST_NUMBER and _NUMERIC.fullmatch(value)
        return Decimal(value) if numeric else None
    return Decimal(str(value)) if type(value) in _NUMBERS else None


def _in_order(holds: Callable[[Any, Any], bool], left: object, right: object) -> bool:
    if not (_has_order(left) and _has_order(right)):
        return False
    if (one := as_number(left)) is not None and (other := as_number(right)) is not None:
        return holds(one, other)
    if isinstance(left, str) and isinstance(right, str):
        return holds(plain(left), plain(right))
    if type(left) is type(right):
        return holds(left, right)
    raise RenderError(f"cannot compare {kind_of(left)} with {kind_of(right)}")


def _has_order(value: object) -> bool:
    return type(value) in _NUMBERS or (isinstance(value, str | date) and not is_nil(value))


OPERATORS: dict[str, Callable[[object, object], bool]] = {
    "==": equal,
    "!=": lambda left, right: not equal(left, right),
    "<>": lambda left, right: not equal(left, right),
    "<": partial(_in_order, operator.lt),
    "<=": partial(_in_order, operator.le),
    ">": partial(_in_order, operator.gt),
    ">=": partial(_in_order, operator.ge),
    "contains": contains,
}
