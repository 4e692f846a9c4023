"""A file's rows, read to the end before any is stored, so that a broken file changes nothing.

They wait in a temporary SQLite file, which brings the rows for one user together however far
apart they are, without holding them in memory.
"""

import marshal
import os
import sqlite3
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import IO
from zipfile import is_zipfile

from notifyhub.imports.column_detection import read_columns
from notifyhub.imports.column_values import ColumnSample, add_rows, start_samples
from notifyhub.imports.columns import Column, Role, check_columns
from notifyhub.imports.csvfile import UTF_8, read_csv
from notifyhub.imports.errors import BadFile
from notifyhub.imports.field_aliases import KEYS
from notifyhub.imports.headers import Record
from notifyhub.imports.workbook import MB, read_workbook

LARGEST_CSV = 500 * MB
LARGEST_XLSX = 10 * MB
BATCH = 2000
SAMPLED_AT_ONCE = 1000
START, START_ROWS, START_CELLS = LARGEST_XLSX, 10_000, 200_000
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_BY_USER = """
    SELECT coalesce(first, line) AS first, line, cells FROM rows
    LEFT JOIN (SELECT key, min(line) AS first FROM rows GROUP BY key HAVING count(*) > 1) AS repeats
        ON repeats.key = rows.key
    ORDER BY 1, 2 LIMIT -1 OFFSET ?
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """The user's options for reading a file."""

    encoding: str = UTF_8
    region: str = ""
    mapping: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    samples: list[ColumnSample]
    size: int
    _spool: sqlite3.Connection

    def batches(self, skip: int = 0) -> Iterator[list[Record]]:
        """In the file's order, except that a user's later rows follow their first."""
        batch: list[Record] = []
        previous = None
        for first, line, cells in self._spool.execute(_BY_USER, [skip]):
            # Split even one user's rows at twice the batch size, to bound memory.
            if len(batch) >= (2 * BATCH if first == previous else BATCH):
                yield batch
                batch = []
            batch.append((line, marshal.loads(cells)))
            previous = first
        if batch:
            yield batch


def sample_first_rows(file: IO[bytes], encoding: str) -> list[ColumnSample]:
    """Sample as many rows as a web request has time for. `file` may be cut at START bytes."""
    is_workbook = is_zipfile(file)
    with closing(_read(file, Reading(encoding=encoding))) as records:
        _, header = next(records)
        samples = start_samples(header)
        first = islice(records, min(START_ROWS, START_CELLS // len(header)))
        within = takewhile(lambda _: is_workbook or file.tell() < START // 2, first)
        add_rows(samples, [cells for _, cells in within if cells != header])
    return samples


@contextmanager
def open_table(
    file: IO[bytes], on_progress: Callable[[], object] = tuple, reading: Reading | None = None
) -> Iterator[Table]:
    reading = reading or Reading()
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE rows (line INTEGER PRIMARY KEY, key TEXT, cells BLOB)")
        with closing(_read(file, reading)) as records:
            _, header = next(records)
            samples, size, keys = start_samples(header), 0, None
            # Concatenated files repeat the header.
            rows = (record for record in records if record[1] != header)
            while some := list(islice(rows, SAMPLED_AT_ONCE)):
                on_progress()
                add_rows(samples, [cells for _, cells in some])
                keys = keys or _key_places(_columns(samples, reading))
                spooled = ((line, _key(cells, keys), marshal.dumps(cells)) for line, cells in some)
                spool.executemany("INSERT INTO rows VALUES (?, ?, ?)", spooled)
                size += len(some)
        yield Table(_columns(samples, reading), samples, size, spool)


def _columns(samples: list[ColumnSample], reading: Reading) -> list[Column]:
    columns = read_columns(samples, reading.region, reading.mapping)
    check_columns(columns)
    return columns


def _key_places(columns: list[Column]) -> list[tuple[str, int]]:
    places = {c.name: place for place, c in enumerate(columns) if c.role is Role.FIELD}
    return [(name, places[name]) for name in KEYS if name in places]


def _key(cells: list[str], keys: list[tuple[str, int]]) -> str | None:
    for name, place in keys:
        if place < len(cells) and (text := cells[place]):
            return text if name == "user_id" else text.lower()
    return None


def _read(file: IO[bytes], reading: Reading) -> Generator[Record, None, None]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    signature = file.read(len(_ZIP))
    named = [header for header, target in reading.mapping.items() if target in KEYS]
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
        return read_workbook(file, named)
    if size > LARGEST_CSV:
        raise BadFile(f"A CSV file may have {LARGEST_CSV // MB} MB. Split it into smaller files.")
    return read_csv(file, reading.encoding, named)
