"""Filling tables faster than the product would, and reading what PostgreSQL wrote."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db import connection
from django.db.models import Model

from benchmarks.filling import execute, in_pairs

# Each table with its indexes and TOAST. Version 0.1.0 has one set of tables for queue and log.
SIZES = """
    SELECT CASE
        WHEN relname ~ '^(queue_|delivery_tally)' THEN 'queue'
        WHEN relname ~ '^(log_|delivery_(notification|delivery|event)$)' THEN 'log'
        WHEN relname = 'warehouse_entry' THEN 'journal'
        ELSE 'other'
    END, sum(pg_total_relation_size(oid))::bigint
    FROM pg_class WHERE relkind = 'r' GROUP BY 1 ORDER BY 1
"""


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
        execute("RESET session_replication_role")  # events are journaled
        copy_row(row, rows[row], f"generate_series(0, {count - 1}) AS n")

    in_pairs(fill, rows)


def sizes() -> dict[str, int]:
    """In bytes, by what the tables are for."""
    return dict(execute(SIZES))


def growth_since(before: Mapping[str, int], messages: int) -> dict[str, float]:
    return {part: (size - before.get(part, 0)) / messages for part, size in sizes().items()}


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
