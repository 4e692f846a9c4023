"""The standard filters for numbers. Fractions are worked out in decimal, so 14.7 / 3 is 4.9."""

import math
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal

from templates.scope import RenderError
from templates.values import LONGEST_NUMBER, Number, number

# Enough digits for any two floats, so that only the last step rounds.
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_QUOTIENT = Context(prec=40)


def result(amount: Number) -> int | float:
    if isinstance(amount, int):
        return amount
    if not math.isfinite(rounded := float(amount)):
        raise RenderError("makes a number that is too large")
    return rounded


def _operation(
    whole: Callable[[int, int], int], fraction: Callable[[Number, Number], Decimal]
) -> Callable[[object, object], int | float]:
    def apply(value: object, other: object) -> int | float:
        left, right = number(value), number(other)
        if isinstance(left, int) and isinstance(right, int):
            return whole(left, right)
        return result(fraction(left, right))

    return apply


def _division(
    whole: Callable[[int, int], int], fraction: Callable[[Number, Number], Decimal]
) -> Callable[[object, object], int | float]:
    divide = _operation(whole, fraction)

    def apply(value: object, other: object) -> int | float:
        if not number(other):
            raise RenderError("cannot divide by zero, or by what is not a number")
        return divide(value, other)

    return apply


def _modulo(left: Number, right: Number) -> Decimal:
    """The remainder with the divisor's sign, as for whole numbers."""
    rest = _EXACT.remainder(left, right)
    if not rest:
        return abs(rest)
    return _EXACT.add(rest, right) if (rest < 0) != (right < 0) else rest


def _round(value: object, ndigits: object = 0) -> int | float:
    amount, places = number(value), int(number(ndigits))
    places = max(-LONGEST_NUMBER, min(places, LONGEST_NUMBER))
    rounded = _EXACT.quantize(amount, Decimal(1).scaleb(-places))
    return int(rounded) if isinstance(amount, int) or places < 1 else result(rounded)


FILTERS: dict[str, Callable[..., object]] = {
    "abs": lambda value: abs(result(number(value))),
    "at_least": lambda value, other: result(max(number(value), number(other))),
    "at_most": lambda value, other: result(min(number(value), number(other))),
    "ceil": lambda value: math.ceil(number(value)),
    "divided_by": _division(int.__floordiv__, _QUOTIENT.divide),
    "floor": lambda value: math.floor(number(value)),
    "minus": _operation(int.__sub__, _EXACT.subtract),
    "modulo": _division(int.__mod__, _modulo),
    "plus": _operation(int.__add__, _EXACT.add),
    "round": _round,
    "times": _operation(int.__mul__, _EXACT.multiply),
}
