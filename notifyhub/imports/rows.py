"""From a row's cells to what it says about a user."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from notifyhub.imports.cells import FORMULA_ERRORS, field_readers, yes_or_no
from notifyhub.imports.errors import BadRow
from notifyhub.imports.headers import KEYS, Column, Role
from notifyhub.imports.report import is_report
from notifyhub.spreadsheets import unguard

LONGEST_QUOTE = 60


class Row(NamedTuple):
    """Only the cells that were filled in."""

    line: int
    cells: list[str]
    user_id: str | None
    unsubscribed: bool | None
    profile: dict[str, Any]
    attributes: dict[str, str]
    consent: dict[tuple[str, str], bool]  # by category and channel


class RowReader:
    def __init__(self, columns: Sequence[Column], region: str) -> None:
        readers = field_readers(region)
        self._columns = columns
        self._readers = [readers[c.name] if c.role == Role.FIELD else None for c in columns]
        self._is_report = is_report([column.header for column in columns])

    def read(self, line: int, cells: list[str]) -> Row:
        """Raises BadRow with everything that is wrong in the row."""
        if len(cells) > len(self._columns):
            raise BadRow(
                f"The row has {len(cells)} cells and the header {len(self._columns)}. "
                "Name every column, and put quotes around a value that holds the separator."
            )
        fields: dict[str, Any] = {}
        attributes, consent, problems = {}, {}, []
        texts = map(unguard, cells) if self._is_report else cells
        for column, read, text in zip(self._columns, self._readers, texts, strict=False):
            if not text:
                continue
            try:
                if text in FORMULA_ERRORS and column.role is not Role.IGNORED:
                    raise ValueError("A formula failed here. Correct it, or empty the cell.")
                if read:
                    fields[column.name] = read(text)
                elif column.role is Role.ATTRIBUTE:
                    attributes[column.name] = text
                elif column.role is Role.CONSENT:
                    consent[column.name, column.channel] = yes_or_no(text)
            except ValueError as error:
                problems.append(f"{column.target} {_quote(text)}: {error}")
        if problems:
            if fields.get("unsubscribed") or False in consent.values():
                problems.append("Its opt-out was not stored.")
            raise BadRow(" ".join(problems))
        if fields.keys().isdisjoint(KEYS):
            raise BadRow("The row has no user_id, email or phone to know the user by.")
        if len(cells) == 1 < len(self._columns) and " " in fields.get("user_id", ""):
            raise BadRow(
                f"{_quote(cells[0])} looks like a note. If it is an id, fill in another cell."
            )
        user_id, unsubscribed = fields.pop("user_id", None), fields.pop("unsubscribed", None)
        return Row(line, cells, user_id, unsubscribed, fields, attributes, consent)


def _quote(text: str) -> str:
    """Escaped, since it may be printed in a terminal."""
    return repr(text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…")
