"""How the queue's statements are planned: always by index, and the frequent ones prepared."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.db import connection, transaction

# A queue's statistics are always stale, and lead the planner to scan it. A bitmap scan is little
# better: only a plain index scan marks dead entries, so that the next need not visit their rows.
BY_INDEX = """
    SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off;
    SET LOCAL random_page_cost = 1;
"""
# A look-up in each of many partitions is costed as a large query, and workers take 40 ms to start.
ALONE = "SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL jit = off;"


@contextmanager
def by_index() -> Iterator[None]:
    """A transaction in which the ORM's queries are planned by index too."""
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute(BY_INDEX)
        yield


@contextmanager
def reads_by_index() -> Iterator[None]:
    """`by_index` without the transaction, which would keep the queries from a replica."""

    def prefixed(execute: Callable[..., Any], query: str, *more: Any) -> Any:
        return execute(BY_INDEX + ALONE + query, *more)

    connection.execute_wrappers.insert(0, prefixed)  # ahead of the one that chooses the server
    try:
        yield
    finally:
        connection.execute_wrappers.remove(prefixed)


@cache
def prepared(query: str) -> str:
    """The same query, by index, under a plan that the server keeps for a few seconds.

    Planning costs more than running it for one message. The text goes with every call, since behind
    PgBouncer each may reach another session. A migration defines `prepare_by_index`.
    """
    names = list(dict.fromkeys(re.findall(r"%\((\w+)\)s", query)))
    text = re.sub(r"%\((\w+)\)s", lambda match: f"${names.index(match[1]) + 1}", query)
    name = f"notifyhub_{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    arguments = f"({', '.join(f'%({each})s' for each in names)})" if names else ""
    return f"SELECT prepare_by_index('{name}', $text${text}$text$); EXECUTE {name}{arguments}"
