"""The saved database, and the facts that were noted about it."""

from pathlib import Path

from django.db import connection

DUMP = Path(__file__).with_name("database.sql")
FACTS = DUMP.with_suffix(".json")
SECRET_KEY = "only-for-the-saved-database-0123456789"


def row_counts():
    with connection.cursor() as cursor:
        counts = {}
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT count(*) FROM "{table}"')
            [(counts[table],)] = cursor.fetchall()
    return {table: count for table, count in counts.items() if count}


def through_the_api(hub):
    """A line for each delivery, and what else a producer would miss."""
    notifications = hub.api("GET", "/notifications").json()["results"]
    return {
        "deliveries": sorted(
            f"{d['id']} {n['type']} {d['status']} {d['reason']} {len(d['events'])}"
            for n in notifications
            for d in hub.deliveries(n)
        ),
        "campaigns": [c["status"] for c in hub.api("GET", "/campaigns").json()["results"]],
        "inbox": hub.bodies({"id": "kim"}),
        "opt_outs": hub.api("GET", "/users/kim/export").json()["preferences"]["categories"],
    }
