"""The saved databases, and the facts that were noted about them."""

from contextlib import contextmanager
from pathlib import Path

from django.contrib.contenttypes.models import ContentType
from django.db import connection

from notifyhub.catalog.current import forget
from tests.support.dumps import database_url, other_database, postgres_tool

DUMP = Path(__file__).with_name("database.sql")
FACTS = DUMP.with_suffix(".json")
SECRET_KEY = "only-for-the-saved-database-0123456789"
HALFWAY = DUMP.with_name("halfway.sql")
MOVED = ("notification", "delivery", "event")


@contextmanager
def opened(dump):
    """Django's connection leads to a database as version 0.1.0 left it."""
    with other_database("saved") as use_saved:
        postgres_tool("psql", "-Xq", "--set=ON_ERROR_STOP=1", f"-f{dump}", database_url("saved"))
        use_saved()
        ContentType.objects.clear_cache()
        forget()
        yield
    ContentType.objects.clear_cache()


def rows(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall() if cursor.description else []


def row_counts():
    with connection.cursor() as cursor:
        counts = {}
        for table in connection.introspection.table_names(include_views=True):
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
