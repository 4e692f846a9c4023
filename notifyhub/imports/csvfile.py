"""The rows of a CSV file."""

import csv
import io
import re
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from itertools import islice
from typing import IO

from notifyhub.imports.errors import BadEncoding, BadFile
from notifyhub.imports.headers import HEADER_WITHIN, NO_HEADER, Header, Record, find_header

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs"}
LONGEST_ROW = 100_000  # characters; below the csv module's own limit for one cell
UTF_8 = "utf-8"
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def normalise_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name.strip())
    except (LookupError, ValueError):
        raise ValueError(
            f"{name!r} is not an encoding. Use a name such as utf-8, windows-1252 or utf-16."
        ) from None
    return name.strip()


def read_csv(
    file: IO[bytes], encoding: str = UTF_8, named: Collection[str] = ()
) -> Generator[Record, None, None]:
    """The header, then the rows below it."""
    delimiter, header_line = _layout(file, encoding, named)
    with closing(_records(file, encoding, delimiter)) as records:
        yield from (record for record in records if record[0] >= header_line)


def _layout(file: IO[bytes], encoding: str, named: Collection[str]) -> tuple[str, int]:
    """The delimiter and the header's line.

    The delimiter that gives the most known columns wins, or else the one that gives the most
    columns.
    """
    headers: dict[str, Header] = {}
    errors = []
    for delimiter in DELIMITERS:
        top: list[Record] = []
        with closing(_records(file, encoding, delimiter)) as records:
            try:
                for record in islice(records, HEADER_WITHIN):
                    top.append(record)
            except BadFile as error:  # quotes look broken under the wrong delimiter
                errors.append(error)
        if header := find_header(top, named):
            headers[delimiter] = header
    if not headers:
        raise errors[0] if len(errors) == len(DELIMITERS) else BadFile(NO_HEADER)
    scores = {d: (h.known, 0 if h.known else len(h.cells)) for d, h in headers.items()}
    # Under the wrong delimiter, "email;" and "id,#" are one cell that still spells a field.
    best = [delimiter for delimiter in headers if scores[delimiter] == max(scores.values())]
    split = [delimiter for delimiter in best if len(headers[delimiter].cells) > 1]
    if len(split) > 1:
        raise BadFile(
            f"The header could be separated by {' or by '.join(DELIMITERS[d] for d in split)}. "
            "Use only one of them, or put each column's name in quotes."
        )
    chosen = split[0] if split else min(best, key=lambda d: len(headers[d].cells[0]))
    return chosen, headers[chosen].line


def _records(file: IO[bytes], encoding: str, delimiter: str) -> Generator[Record, None, None]:
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline=None)
    line, source = 1, list[str]()

    def lines() -> Iterator[str]:
        length = 0
        while read := text.readline(LONGEST_ROW + 1):
            length = len(read) + (length if source else 0)
            if not read.isascii() or "\0" in read:
                if _NOT_TEXT.search(read):
                    raise _bad_encoding(f"Line {line + len(source)}", encoding)
                read = read.removeprefix("\ufeff")  # concatenated files have several BOMs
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
    except UnicodeError:
        raise _bad_encoding("The file", encoding) from None
    finally:
        text.detach()  # or the wrapper would close `file`


def _bad_encoding(where: str, encoding: str) -> BadEncoding:
    return BadEncoding(
        f"{where} is not {encoding.upper()} text: the file has another encoding, such as "
        'Windows-1252 or UTF-16. Save it as "CSV UTF-8" or as xlsx, or say which encoding it has.'
    )


def _check_quotes(source: list[str], delimiter: str, line: int) -> None:
    """Reject a stray quote, which would swallow later rows. A space after a quote is allowed."""
    tidy = (re.sub(r'" +', '"', text) for text in source)
    try:
        list(csv.reader(tidy, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        raise BadFile(
            f"The row on line {line} opens a quote that is not closed at the end of its cell. "
            'Close it, and write a quote inside a cell as "".'
        ) from None
