"""Named SQL, for the statements that read a stretch of the journal."""

from importlib.resources import files
from typing import Any

from django.db import connection


def run(name: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(files(__name__).joinpath(f"{name}.sql").read_text("utf-8"), parameters)
        return cursor.fetchall() if cursor.description else []
