"""From a row's cells to what it says about a user."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from notifyhub.core.spreadsheets import unguard
from notifyhub.imports.cells import (
    FORMULA_ERRORS,
    field_readers,
    json_object,
    name_part,
    unmarked,
    yes_or_no,
)
from notifyhub.imports.columns import Column, Role
from notifyhub.imports.consent_values import Answer, answer_in
from notifyhub.imports.field_aliases import NAME_PARTS
from notifyhub.imports.headers import ADDRESS
from notifyhub.imports.report import is_report
from notifyhub.imports.unsubscribe_columns import ALL, UNCLEAR, channels_left
from preferences.models import Channel

LONGEST_QUOTE = 60
_EMAIL_AND_SMS = {Channel.EMAIL, Channel.SMS}
_AGREEING = (Answer.YES, Answer.SUBSCRIBED)


@dataclass(slots=True)
class Row:
    """A parsed row. Empty and invalid cells are left out of the parsed fields."""

    line: int
    cells: list[str]
    user_id: str | None = None
    profile: dict[str, Any] = field(default_factory=dict)
    name_parts: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    consent: dict[tuple[str, str], bool] = field(default_factory=dict)  # by category and channel
    left: set[str] = field(default_factory=set)  # marketing channels opted out of, or ALL
    left_elsewhere: bool = False  # the opt-out came from another product's column
    stays: bool = False  # some column says that the user is subscribed
    problem: str = ""  # why the row is refused

    @property
    def opts_out(self) -> bool:
        return bool(self.left) or False in self.consent.values()

    @property
    def joined_name(self) -> str:
        return " ".join(filter(None, map(self.name_parts.get, NAME_PARTS)))[:255]


class RowReader:
    def __init__(self, columns: Sequence[Column], region: str, all_left: bool = False) -> None:
        self._columns = [(c, c.attribute, c.is_own_opt_out) for c in columns]
        self._readers = field_readers(region)
        self._is_report = is_report([column.header for column in columns])
        self._all_left = all_left

    def read(self, line: int, cells: list[str]) -> Row:
        """Parse a row. Every error in it is collected in `Row.problem`."""
        width = len(self._columns)
        texts = [unguard(text) for text in cells] if self._is_report else cells
        row = self._read(Row(line, cells), texts)
        if len(cells) > width:
            row = self._misaligned(Row(line, cells), texts)
        elif row.problem:
            self._find_email(row, texts)
        elif not (row.user_id or "email" in row.profile or "phone" in row.profile):
            row.problem = "The row has no user_id, email or phone to know the user by."
        elif len(cells) == 1 < width and " " in (row.user_id or ""):
            row.user_id = None
            row.problem = (
                f"{_quote(cells[0])} looks like a note. If it is an id, fill in another cell."
            )
        # Opting out of both email and SMS covers all that the other product could send.
        if self._all_left or row.left >= _EMAIL_AND_SMS:
            row.left.add(ALL)
            row.left_elsewhere = True
        return row

    def _read(self, row: Row, texts: list[str]) -> Row:
        problems = []
        padded = texts + [""] * (len(self._columns) - len(texts))
        for (column, attribute, is_own), cell in zip(self._columns, padded, strict=False):
            if column.role is Role.IGNORED or not (cell or column.values):
                continue
            text = unmarked(cell)
            try:
                if text in FORMULA_ERRORS:
                    raise ValueError("A formula failed here. Correct it, or empty the cell.")
                if attribute and text:
                    row.attributes[attribute] = text
                if column.role is Role.FIELD:
                    row.profile[column.name] = self._readers[column.name](text)
                elif column.role is Role.OPT_OUT:
                    _read_opt_out(row, column, text, is_own)
                elif column.role is Role.CONSENT:
                    row.consent[column.name, column.channel] = yes_or_no(text)
                elif column.role is Role.NAME_PART:
                    row.name_parts[column.name] = name_part(text)
                elif column.role is Role.ATTRIBUTES:
                    row.attributes = json_object(text) | row.attributes
            except ValueError as error:
                problems.append(f"{column.target} {_quote(text)}: {error}")
        row.user_id, row.problem = row.profile.pop("user_id", None), " ".join(problems)
        return row

    def _misaligned(self, row: Row, texts: list[str]) -> Row:
        """Refuse a row with too many cells, but recover its opt-outs.

        Cells before the stray separator line up from the left, and the rest from the right.
        """
        width = len(self._columns)
        row.problem = (
            f"The row has {len(texts)} cells and the header {width}. "
            "Name every column, and put quotes around a value that holds the separator."
        )
        for shifted in (texts[-width:], texts[:width]):
            # A shifted cell, such as half a name, must not be read as an opt-out or an id.
            trusted = [
                ""
                if (column.role is Role.OPT_OUT and answer_in(text) is Answer.UNKNOWN)
                or (column.target == "user_id" and (place or text != texts[0]))
                else text
                for place, ((column, *_), text) in enumerate(
                    zip(self._columns, shifted, strict=True)
                )
            ]
            part = self._read(Row(row.line, row.cells), trusted)
            row.user_id = part.user_id
            row.profile |= part.profile
            row.consent |= {key: False for key, wanted in part.consent.items() if not wanted}
            row.left |= part.left
            row.left_elsewhere |= part.left_elsewhere
        return row

    def _find_email(self, row: Row, texts: list[str]) -> None:
        """Extract the email from a cell like `Ann <ann@example.com>`, so its opt-out is kept."""
        for (column, *_), text in zip(self._columns, texts, strict=False):
            if column.target == "email" and (found := ADDRESS.search(text[:500])):
                with suppress(ValueError):
                    row.profile.setdefault("email", self._readers["email"](found[0]))


def _read_opt_out(row: Row, column: Column, text: str, is_own: bool) -> None:
    answer = answer_in(text)
    if is_own and answer in UNCLEAR:
        raise ValueError("Write yes or no, or leave the cell empty.")
    if channels := channels_left(column, text):
        row.left |= channels
        row.left_elsewhere |= not is_own
    elif is_own or (column.name == "subscribed" and answer in _AGREEING):
        row.stays = True


def _quote(text: str) -> str:
    """Shorten and escape a value, since it may be printed in a terminal."""
    return repr(text if len(text) <= LONGEST_QUOTE else f"{text[:LONGEST_QUOTE]}…")
