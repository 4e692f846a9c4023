"""How the counts are planned."""

from collections.abc import Mapping
from typing import Any

from django.db import connection

from notifyhub.database.planning import BY_INDEX

# Compiling would take longer than the query, and helpers would take the senders' cores.
PLAINLY = "SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0;"


def run(query: str, parameters: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(BY_INDEX + PLAINLY + query, parameters)
        return list(cursor.fetchall())
