"""What cases report, and how it is printed."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

# By name: a number, a text, a `Spread`, a `Target`, or more figures.
Figures = Mapping[str, Any]

NAME_WIDTH = 40


class Invalid(Exception):
    """The work was not done as it should be, so its speed means nothing."""


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        ordered = sorted(values)
        return cls(statistics.median(ordered), ordered[0], ordered[-1])

    def __str__(self) -> str:
        if self.low == self.high:
            return _number(self.median)
        return f"{_number(self.median)} ({_number(self.low)} to {_number(self.high)})"


@dataclass(frozen=True)
class Target:
    measured: Spread
    goal: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        median = self.measured.median
        return median <= self.goal if self.at_most else median >= self.goal

    def __str__(self) -> str:
        bound = "at most" if self.at_most else "at least"
        return f"{self.measured}; {bound} {self.goal:,g}: {'met' if self.met else 'MISSED'}"


def medians(runs: Sequence[Figures]) -> dict[str, Any]:
    """The figures of several runs as one set, with a `Spread` for each number."""
    return {
        name: (medians if isinstance(first, Mapping) else Spread.of)([run[name] for run in runs])
        for name, first in runs[0].items()
    }


def with_limits(figures: Figures, limits: Mapping[str, float]) -> Figures:
    """Makes a `Target` of each figure that has an upper limit."""
    return {**figures, **{name: Target(figures[name], limits[name], True) for name in limits}}


def missed(figures: Figures) -> bool:
    return any(
        missed(value) if isinstance(value, Mapping) else isinstance(value, Target) and not value.met
        for value in figures.values()
    )


def lines(figures: Figures, depth: int = 1) -> Iterator[str]:
    for name, value in figures.items():
        label = "  " * depth + name
        if isinstance(value, Mapping):
            yield label
            yield from lines(value, depth + 1)
        else:
            shown = _number(value) if isinstance(value, int | float) else value
            yield f"{label:{NAME_WIDTH}} {shown}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
