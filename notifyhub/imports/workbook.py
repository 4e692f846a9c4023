"""The rows of an xlsx workbook, each cell as the text that a clean CSV file would hold."""

import re
import warnings
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from datetime import date, datetime, time
from decimal import Decimal
from typing import IO, Any
from zipfile import ZipFile

from notifyhub.imports.errors import BadFile
from notifyhub.imports.headers import NO_HEADER, Record, find_header

MB = 1024 * 1024
LARGEST_UNPACKED = 100 * MB
LARGEST_PART = 5 * MB  # for parts that are parsed whole, such as the styles
MOST_CELLS = 20_000_000  # including empty cells, which cost time but no file size
LAST_ROW = 1_048_576
EXACT_DIGITS = 15  # Excel turns any further digits into zeros
_STREAMED = re.compile(r"xl/(worksheets/[^/]+|sharedStrings\.xml|calcChain\.xml|media/.+)")


def read_workbook(file: IO[bytes], named: Collection[str] = ()) -> Generator[Record, None, None]:
    """The header, then the rows below it, from the one visible sheet that has a header."""
    from openpyxl import load_workbook  # slow to import, and most processes never need it

    warnings.filterwarnings("ignore", module="openpyxl")  # it warns about features lost on saving
    try:
        _check_unpacked_size(file)
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            sheet, header_line = _choose_sheet(book.worksheets, named)
            yield from (record for record in _records(sheet) if record[0] >= header_line)
    except BadFile:
        raise
    except Exception as error:  # a damaged workbook raises almost anything
        raise BadFile(
            "The file is damaged, or is not an xlsx workbook. Open it in a spreadsheet and save "
            'it as xlsx or "CSV UTF-8".'
        ) from error


def _check_unpacked_size(file: IO[bytes]) -> None:
    """Stated sizes can be trusted: zipfile never unpacks more than a part states."""
    with ZipFile(file) as archive:
        parts = archive.infolist()
    whole = [part.file_size for part in parts if not _STREAMED.fullmatch(part.filename)]
    if sum(part.file_size for part in parts) > LARGEST_UNPACKED:
        raise _too_large(f"unpacks to more than {LARGEST_UNPACKED // MB} MB")
    if max(whole, default=0) > LARGEST_PART:
        raise _too_large(f"has more than {LARGEST_PART // MB} MB of styles or other extras")


def _choose_sheet(sheets: list[Any], named: Collection[str]) -> tuple[Any, int]:
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    headed = [(sheet, h) for sheet in visible if (h := find_header(_records(sheet), named))]
    any_known = any(header.known for _, header in headed)
    found = [(sheet, header.line) for sheet, header in headed if header.known or not any_known]
    if not found:
        raise BadFile(NO_HEADER)
    if len(found) > 1:
        names = " and ".join(f'"{sheet.title}"' for sheet, _ in found)
        raise BadFile(f"The sheets {names} each hold users. Hide or remove all but one.")
    return found[0]


def _records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    seen = 0
    for line, row in enumerate(sheet.iter_rows(), 1):
        seen += len(row)
        if seen > MOST_CELLS or line > LAST_ROW:
            raise _too_large(f"spans more than {MOST_CELLS:,} cells or {LAST_ROW:,} rows")
        cells = ["" if cell.value is None else _text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _text(cell: Any) -> str:
    match value := cell.value:
        case bool():
            return str(value).lower()
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case date() | time():
            return value.isoformat()
    # Excel stores the carriage return of a pasted line break as _x000D_.
    return str(value).replace("_x000D_", "").strip()


def _number(value: float, number_format: str) -> str:
    if abs(value) >= 10**EXACT_DIGITS:
        return f"{Decimal(value):.{EXACT_DIGITS - 1}E}"  # so that it is not taken for an id
    text = f"{Decimal(f'{value:.{EXACT_DIGITS}g}'):f}"
    is_padded = re.fullmatch("0+", number_format)  # how a sheet shows 123 as 00123
    return text.zfill(len(number_format)) if is_padded else text


def _too_large(how: str) -> BadFile:
    return BadFile(f'The workbook {how}, which is the limit. Save it as "CSV UTF-8".')
