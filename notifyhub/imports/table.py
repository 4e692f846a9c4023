"""A file's rows, read to the end before any is stored, so that a broken file changes nothing.

They wait in a temporary SQLite file, which brings the rows for one user together however far
apart they are, without holding them in memory.
"""

import marshal
import os
import sqlite3
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO

from notifyhub.imports.cells import caution_about
from notifyhub.imports.csvfile import read_csv
from notifyhub.imports.errors import BadFile
from notifyhub.imports.headers import KEYS, Column, Record, Role, read_columns
from notifyhub.imports.workbook import MB, read_workbook

LARGEST_CSV = 500 * MB
LARGEST_XLSX = 10 * MB
BATCH = 2000
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BY_USER = """
    SELECT coalesce(first, line) AS first, line, cells FROM rows
    LEFT JOIN (SELECT key, min(line) AS first FROM rows GROUP BY key HAVING count(*) > 1) AS repeats
        ON repeats.key = rows.key
    ORDER BY 1, 2 LIMIT -1 OFFSET ?
"""


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    size: int
    _spool: sqlite3.Connection

    def cautions(self) -> dict[Column, str]:
        """About attributes that may not work as meant, judging by the first rows."""
        found: dict[Column, str] = {}
        for (cells,) in self._spool.execute("SELECT cells FROM rows ORDER BY line LIMIT 1000"):
            for column, text in zip(self.columns, marshal.loads(cells), strict=False):
                if column.role == Role.ATTRIBUTE and (caution := caution_about(text)):
                    found.setdefault(column, caution)
        return found

    def batches(self, skip: int = 0) -> Iterator[list[Record]]:
        """In the file's order, except that a user's later rows follow their first."""
        batch: list[Record] = []
        previous = None
        for first, line, cells in self._spool.execute(_BY_USER, [skip]):
            # Even the rows of one user are cut in the end, or memory would not be bounded.
            if len(batch) >= (2 * BATCH if first == previous else BATCH):
                yield batch
                batch = []
            batch.append((line, marshal.loads(cells)))
            previous = first
        if batch:
            yield batch


def check_header(file: IO[bytes]) -> None:
    """Raises BadFile for whatever can be seen without reading every row."""
    with closing(_read(file)) as records:
        read_columns(next(records)[1])


@contextmanager
def open_table(file: IO[bytes], on_progress: Callable[[], object] = tuple) -> Iterator[Table]:
    with closing(sqlite3.connect("")) as spool:
        with closing(_read(file)) as records:
            _, header = next(records)
            columns = read_columns(header)
            places = {c.name: place for place, c in enumerate(columns) if c.role == Role.FIELD}
            keys = [(name, places[name]) for name in KEYS if name in places]

            def rows() -> Iterator[tuple[int, str | None, bytes]]:
                for count, (line, cells) in enumerate(records):
                    if count % BATCH == 0:
                        on_progress()
                    if cells != header:  # files that were joined repeat it
                        yield line, _key(cells, keys), marshal.dumps(cells)

            spool.execute("CREATE TABLE rows (line INTEGER PRIMARY KEY, key TEXT, cells BLOB)")
            size = spool.executemany("INSERT INTO rows VALUES (?, ?, ?)", rows()).rowcount
        yield Table(columns, max(size, 0), spool)


def _key(cells: list[str], keys: list[tuple[str, int]]) -> str | None:
    for name, place in keys:
        if place < len(cells) and (text := cells[place]):
            return text if name == "user_id" else text.lower()
    return None


def _read(file: IO[bytes]) -> Generator[Record, None, None]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    signature = file.read(len(_ZIP))
    if not size:
        raise BadFile("The file is empty.")
    if signature == _OLD_OFFICE:
        raise BadFile(
            "This is an old .xls workbook, or one with a password. "
            'Save it as xlsx with no password, or as "CSV UTF-8".'
        )
    if signature == _ZIP:
        if size > LARGEST_XLSX:
            raise BadFile(f'A workbook may have {LARGEST_XLSX // MB} MB. Save it as "CSV UTF-8".')
        return read_workbook(file)
    if size > LARGEST_CSV:
        raise BadFile(f"A CSV file may have {LARGEST_CSV // MB} MB. Split it into smaller files.")
    return read_csv(file)
