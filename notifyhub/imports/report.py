"""What an import did, and the CSV file of the rows that it refused."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import chain
from typing import Self

from notifyhub.core.spreadsheets import csv_lines, unguard

REPORT_COLUMNS = ("import.line", "import.reason")  # what a file of refused rows adds


@dataclass(frozen=True, slots=True)
class Remark:
    """A note on a row that was refused, or that was stored without overriding an opt-out."""

    line: int
    reason: str
    cells: list[str]
    refused: bool = True

    def __str__(self) -> str:
        return f"Line {self.line} {'refused' if self.refused else 'accepted'}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Tally:
    """Row counts. Every row is counted in exactly one of the first five fields."""

    created: int = 0
    updated: int = 0
    unchanged: int = 0
    merged: int = 0  # with an earlier row for the same user
    refused: int = 0
    opt_outs_kept: int = 0
    opted_out: int = 0  # rows that carry an opt-out, refused ones included

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def rows(self) -> int:
        return self.created + self.updated + self.unchanged + self.merged + self.refused

    def __str__(self) -> str:
        merged = f"{self.merged:,} merged with an earlier row, " if self.merged else ""
        return (
            f"{self.created:,} created, {self.updated:,} updated, {self.unchanged:,} unchanged, "
            f"{merged}{self.refused:,} refused"
        )


def refused_csv(headers: Sequence[str], remarks: Iterable[Remark]) -> Iterator[str]:
    """The refused rows, each prefixed with its line and reason, to correct and import again."""
    # A file that is itself such a report has those two columns already.
    own = len(REPORT_COLUMNS) if is_report(headers) else 0
    rows = (
        [
            str(remark.line),
            remark.reason,
            *(map(unguard, remark.cells[own:]) if own else remark.cells),
        ]
        for remark in remarks
    )
    return csv_lines(chain([[*REPORT_COLUMNS, *headers[own:]]], rows))


def is_report(headers: Sequence[str]) -> bool:
    return tuple(headers[: len(REPORT_COLUMNS)]) == REPORT_COLUMNS
