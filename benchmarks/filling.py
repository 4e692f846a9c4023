"""Filling a table with millions of rows: two statements at a time, and its indexes afterwards."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from django.db import connection

T = TypeVar("T")

# A replica's session checks no foreign key and fires no trigger, so nothing is journaled.
SESSION = """
    SET session_replication_role = replica; SET maintenance_work_mem = '512MB';
    SET max_parallel_maintenance_workers = 0; SET jit = off; SET default_statistics_target = 10
"""
# How to drop each index, and how to make it again. One that a foreign key needs stays.
INDEXES = """
    SELECT coalesce(
            'ALTER TABLE ' || %(table)s || ' DROP CONSTRAINT ' || quote_ident(conname),
            'DROP INDEX ' || indexrelid::regclass
        ), coalesce(
            'ALTER TABLE ' || %(table)s || ' ADD CONSTRAINT ' || quote_ident(conname) || ' '
                || pg_get_constraintdef(own.oid),
            pg_get_indexdef(indexrelid)
        )
    FROM pg_index LEFT JOIN pg_constraint AS own ON conindid = indexrelid
    WHERE indrelid = %(table)s::regclass
        AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype = 'f')
"""


def execute(statement: str, **parameters: object) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters or None)  # type: ignore[arg-type]
        return cursor.fetchall() if cursor.description else []


def in_pairs(work: Callable[[T], object], items: Iterable[T]) -> None:
    """Two at a time, each on a connection of its own."""

    def in_session(item: T) -> None:
        with closing(connection):
            execute(SESSION)
            work(item)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(in_session, items))


def drop_indexes(*tables: str) -> list[str]:
    """Returns the statements that make them again."""
    indexes = [index for table in tables for index in execute(INDEXES, table=table)]
    for drop, _ in indexes:
        execute(drop)
    return [create for _, create in indexes]


@contextmanager
def indexed_afterwards(*tables: str) -> Iterator[None]:
    indexes = drop_indexes(*tables)
    yield
    in_pairs(execute, indexes)
