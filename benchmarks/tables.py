"""Filling tables faster than the product would, and reading what PostgreSQL wrote."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from django.db import connection
from django.db.models import Model


def copy_row(row: Model, own: Mapping[str, str], source: str) -> None:
    """A copy for each row of `source`, with the SQL in `own` for the columns that differ."""
    columns = [f.attname for f in row._meta.fields if f.attname in own or not f.primary_key]
    values = ", ".join(own.get(column, f'model."{column}"') for column in columns)
    names, table = ", ".join(f'"{column}"' for column in columns), row._meta.db_table
    model = f"(SELECT * FROM {table} WHERE id = '{row.pk}') AS model"
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {model}, {source}")


def multiply(rows: Mapping[Model, Mapping[str, str]], count: int) -> None:
    """So many copies of each, two tables at a time. Their SQL may use `n`, the copy's number."""

    def fill(row: Model) -> None:
        copy_row(row, rows[row], f"generate_series(0, {count - 1}) AS n")
        connection.close()

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(fill, rows))


def vacuum(*models: type[Model]) -> None:
    """Leaves tables as they would be had they grown slowly, with nothing left to write."""
    with connection.cursor() as cursor:
        cursor.execute(f"VACUUM ANALYZE {', '.join(model._meta.db_table for model in models)}")
        cursor.execute("CHECKPOINT")


class Written(NamedTuple):
    """Totals for the database so far."""

    wal_bytes: int
    disk_bytes: int
    commits: int  # of transactions that wrote; each waits for the disk

    @classmethod
    def now(cls) -> "Written":
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT (pg_current_wal_lsn() - '0/0')::bigint,"
                " pg_database_size(current_database()), txid_current()"
            )
            return cls(*cursor.fetchone())

    @classmethod
    def from_checkpoint(cls) -> "Written":
        """So that every run pays for one full-page image of each page that it changes."""
        with connection.cursor() as cursor:
            cursor.execute("CHECKPOINT")
        return cls.now()

    def since(self, messages: int) -> dict[str, float]:
        wal, disk, commits = (new - old for new, old in zip(self.now(), self, strict=True))
        return {
            "WAL a message, bytes": wal / messages,
            "disk a message, bytes": disk / messages,
            "commits a thousand messages": 1000 * commits / messages,
        }
