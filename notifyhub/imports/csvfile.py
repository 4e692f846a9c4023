"""The rows of a CSV file."""

import csv
import io
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import IO

from notifyhub.imports.errors import BadFile
from notifyhub.imports.headers import HEADER_WITHIN, NO_HEADER, Record, fields_in, find_header

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs"}
LONGEST_ROW = 100_000  # characters; below the csv module's own limit for one cell


def read_csv(file: IO[bytes]) -> Generator[Record, None, None]:
    """The header, then the rows below it."""
    delimiter, header_line = _layout(file)
    with closing(_records(file, delimiter)) as records:
        yield from (record for record in records if record[0] >= header_line)


def _layout(file: IO[bytes]) -> tuple[str, int]:
    """The delimiter is the one that reveals the most known columns."""
    headers: dict[str, Record] = {}
    errors = []
    for delimiter in DELIMITERS:
        top: list[Record] = []
        with closing(_records(file, delimiter)) as records:
            try:
                for record in islice(records, HEADER_WITHIN):
                    top.append(record)
            except BadFile as error:  # quotes look broken under the wrong delimiter
                errors.append(error)
        if header := find_header(top):
            headers[delimiter] = header
    if not headers:
        raise errors[0] if len(errors) == len(DELIMITERS) else BadFile(NO_HEADER)
    known = {delimiter: len(fields_in(cells)) for delimiter, (_, cells) in headers.items()}
    # Under the wrong delimiter, "email;" and "id,#" are one cell that still spells a field.
    best = [delimiter for delimiter in headers if known[delimiter] == max(known.values())]
    split = [delimiter for delimiter in best if len(headers[delimiter][1]) > 1]
    if len(split) > 1:
        raise BadFile(
            f"The header could be separated by {' or by '.join(DELIMITERS[d] for d in split)}. "
            "Use only one of them, or put each column's name in quotes."
        )
    chosen = split[0] if split else min(best, key=lambda d: len(headers[d][1][0]))
    return chosen, headers[chosen][0]


def _records(file: IO[bytes], delimiter: str) -> Generator[Record, None, None]:
    file.seek(0)
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline=None)
    line, source = 1, list[str]()

    def lines() -> Iterator[str]:
        length = 0
        while read := text.readline(LONGEST_ROW + 1):
            length = len(read) + (length if source else 0)
            if not read.isascii() or "\0" in read:
                _check_encoding(read, line + len(source))
            if length > LONGEST_ROW:
                raise BadFile(
                    f"The row on line {line} is longer than {LONGEST_ROW:,} characters. "
                    "Shorten it, or look there for a quote that is never closed."
                )
            source.append(read)
            yield read

    try:
        for row in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
            if len(source) > 1 or source[0].count('"') % 2:
                _check_quotes(source, delimiter, line)
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line += len(source)
            source.clear()
    finally:
        text.detach()  # or it would close the file


def _check_encoding(text: str, line: int) -> None:
    if re.search("[\0\udc80-\udcff]", text):
        raise BadFile(
            f"Line {line} is not UTF-8 text: the file has another encoding, such as Windows-1252 "
            'or UTF-16. Save it as "CSV UTF-8" or as xlsx.'
        )


def _check_quotes(source: list[str], delimiter: str, line: int) -> None:
    """A stray quote would swallow the rows after it. Only a space after a quote is forgiven."""
    tidy = (re.sub(r'" +', '"', text) for text in source)
    try:
        list(csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise BadFile(
            f"The row on line {line} opens a quote that is not closed at the end of its cell. "
            'Close it, and write a quote inside a cell as "".'
        ) from None
