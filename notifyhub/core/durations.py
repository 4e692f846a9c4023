"""Durations and rates as people write them: `500ms`, `30s`, `7d`, `100/s`."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator

UNITS = {
    "d": timedelta(days=1),
    "h": timedelta(hours=1),
    "m": timedelta(minutes=1),
    "s": timedelta(seconds=1),
    "ms": timedelta(milliseconds=1),
}
LONGEST = timedelta(days=3650)
_NUMBER = r"([0-9]{1,9}(?:\.[0-9]{1,6})?)"


def parse_duration(text: object) -> timedelta:
    if isinstance(text, timedelta):
        return text
    match = re.fullmatch(rf"{_NUMBER} *(ms|s|m|h|d)", str(text).strip())
    if not match:
        raise ValueError(f"{text!r} is not a duration; write it like 500ms, 30s, 5m, 24h or 7d")
    amount, unit = float(match[1]), UNITS[match[2]]
    if amount > LONGEST / unit:
        raise ValueError(f"{text!r} is longer than the limit of {format_duration(LONGEST)}")
    return amount * unit


def format_duration(duration: timedelta) -> str:
    """The largest unit that gives a whole number."""
    if not duration:
        return "0s"
    for name, unit in UNITS.items():
        if not duration % unit:
            return f"{duration // unit}{name}"
    return f"{round(duration / UNITS['ms'])}ms"


def parse_rate(text: object) -> float:
    """Messages a second."""
    match = re.fullmatch(rf"{_NUMBER} */ *(s|m|h|d)", str(text).strip())
    if not match or not float(match[1]):
        raise ValueError(f"{text!r} is not a rate; write it like 100/s or 600/m, above zero")
    return float(match[1]) / UNITS[match[2]].total_seconds()


def parse_allowance(text: str) -> tuple[int, timedelta]:
    """A rate as so many in each period: `600/m` allows a burst that `10/s` does not."""
    match = re.fullmatch(r"([1-9][0-9]{0,8}) */ *(s|m|h|d)", text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a rate; write a whole number, like 100/s or 600/m")
    return int(match[1]), UNITS[match[2]]


Duration = Annotated[timedelta, PlainValidator(parse_duration), PlainSerializer(format_duration)]
Rate = Annotated[float, PlainValidator(parse_rate)]
