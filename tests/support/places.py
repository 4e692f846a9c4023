"""Moving settled messages out of the queue, for tests that must hold wherever they are."""

from django.db import connection


def move_to_legacy():
    """As an upgrade from 0.1.0 leaves what had settled."""
    with connection.cursor() as cursor:
        for name in ("notification", "delivery", "event"):
            described = connection.introspection.get_table_description(cursor, f"legacy_{name}")
            columns = ", ".join(f'"{column.name}"' for column in described)
            cursor.execute(
                f"INSERT INTO legacy_{name} ({columns}) SELECT {columns} FROM queue_{name}"
            )
        cursor.execute("TRUNCATE queue_notification, queue_delivery, queue_event")


def move(hub, place):
    {"queue": lambda: None, "log": hub.archive, "legacy": move_to_legacy}[place]()
