"""Finding the header among a file's first rows."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from notifyhub.imports.field_aliases import KEYS, field_named
from notifyhub.imports.normalise import fold

Record = tuple[int, list[str]]  # the line that a row starts on, and its cells without stray spaces

HEADER_WITHIN = 50  # rows that are not empty
NO_HEADER = (
    f"No header was found in the first {HEADER_WITHIN} rows. Start with a row that names the "
    "columns, one of them user_id, email or phone, separated by commas, semicolons or tabs."
)
ADDRESS = re.compile(r"[\w.+'%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")


class Header(NamedTuple):
    line: int
    cells: list[str]
    known: int  # how many columns have known names; 0 if the header was guessed from its position


def find_header(records: Iterable[Record], named: Collection[str] = ()) -> Header | None:
    """The first row that names a key column (user id, email or phone) and is not a title.

    `named` are headers that the user has mapped to key columns.
    """
    top, own = list(islice(records, HEADER_WITHIN)), set(map(fold, named))

    def known(cells: Sequence[str]) -> int:
        fields = {"user_id" if fold(cell) in own else field_named(cell) for cell in cells}
        return 0 if _has_address(cells) or fields.isdisjoint(KEYS) else len(fields - {None})

    for (line, cells), (_, following) in pairwise([*top, (0, [])]):
        is_title = _filled(cells) < _filled(following) and known(following)
        if known(cells) and not is_title:
            return Header(line, cells, known(cells))
    return _unknown_header(top)


def _unknown_header(top: Sequence[Record]) -> Header | None:
    """The first of the widest rows, unless it holds an address or a number."""
    width = max((len(cells) for _, cells in top), default=0)
    if width < 2 and not any(ADDRESS.fullmatch(cells[0]) for _, cells in top):
        return None
    for line, cells in top[:-1]:
        if len(cells) == width:
            is_data = _has_address(cells) or any(re.fullmatch(r"[\d +]{5,}", c) for c in cells)
            return None if is_data else Header(line, cells, 0)
    return None


def _has_address(cells: Sequence[str]) -> bool:
    return any(re.search(r"\w@\w", cell) for cell in cells)  # as in "Email:", "a@b.example"


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))
