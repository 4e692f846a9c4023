"""One case in this tree and in another commit, in turns, and the table of both."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from benchmarks.checkout import Checkout
from benchmarks.figures import Figures, Spread

ABSENT = "-"


def compare(ours: Checkout, theirs: Checkout, case: str, scale: float, runs: int) -> list[str]:
    """The lines of a table with each figure's median on both sides, and their ratio."""
    results: dict[Checkout, list[Figures]] = {ours: [], theirs: []}
    for number in range(runs):
        # The order alternates, so that a machine that is slowing down favours neither.
        for side in (theirs, ours) if number % 2 else (ours, theirs):
            print(f"  run {number + 1} of {runs}: {side.name}", flush=True)
            results[side].append(side.measure(case, scale))
    heading = ("", ours.name, theirs.name, f"{ours.name} / {theirs.name}")
    return _aligned([heading, *rows(results[ours], results[theirs])])


def rows(
    ours: Sequence[Figures], theirs: Sequence[Figures], depth: int = 1
) -> Iterator[tuple[str, str, str, str]]:
    """Name, ours, theirs and ratio. Any figure may be missing from any run."""
    for name in dict.fromkeys(name for run in (*ours, *theirs) for name in run):
        label = "  " * depth + name
        left, right = ([run.get(name) for run in side] for side in (ours, theirs))
        if any(map(_is_value, left + right)):
            pairs = zip(left, right, strict=True)
            ratios = [a / b for a, b in pairs if _is_number(a) and _is_number(b) and b]
            yield label, _cell(left), _cell(right), _cell(ratios)
        else:
            yield label, "", "", ""
        yield from rows(_groups(left), _groups(right), depth + 1)


def _groups(values: Sequence[Any]) -> list[Figures]:
    return [value if isinstance(value, Mapping) else {} for value in values]


def _cell(values: Sequence[Any]) -> str:
    values = [value for value in values if _is_value(value)]
    if not values:
        return ABSENT
    if all(map(_is_number, values)):
        return str(Spread.of(values))
    return "; ".join(dict.fromkeys(map(str, values)))


def _is_value(figure: object) -> bool:
    return figure is not None and not isinstance(figure, Mapping)


def _is_number(figure: object) -> bool:
    return isinstance(figure, int | float)


def _aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in table]
