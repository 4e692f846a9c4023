"""How PostgreSQL stores and vacuums the queue's tables, whose rows come and go."""

from django.db import DEFAULT_DB_ALIAS, connections

from notifyhub.delivery.models import Chunk, Delivery, Event, Notification

# By default a table is vacuumed when a fifth of it has changed, and its indexes only if 2% of its
# pages have. Beside a large backlog, each claim would then step over many dead index entries.
FIXED_THRESHOLDS: dict[str, int | str] = {
    "vacuum_index_cleanup": "on",
    "autovacuum_vacuum_scale_factor": 0,
    "autovacuum_vacuum_threshold": 50_000,
    "autovacuum_vacuum_insert_scale_factor": 0,
    "autovacuum_vacuum_insert_threshold": 500_000,
    "autovacuum_analyze_scale_factor": 0,
    "autovacuum_analyze_threshold": 500_000,
}
SETTINGS = {
    # Marking a row started touches no index if its new version fits on the same page (a HOT
    # update). A batch marks all of a page's rows at once, so the page must hold each twice.
    Delivery: FIXED_THRESHOLDS | {"fillfactor": 45},
    Notification: FIXED_THRESHOLDS,
    Event: FIXED_THRESHOLDS,
    Chunk: FIXED_THRESHOLDS | {"autovacuum_vacuum_threshold": 1000},
}


def apply_settings(using: str = DEFAULT_DB_ALIAS, **_: object) -> None:
    """Runs after every `migrate`.

    Settings that a table already has, such as an operator's, stay.
    """
    with connections[using].cursor() as cursor:
        for model, wanted in SETTINGS.items():
            table = model._meta.db_table
            cursor.execute("SELECT reloptions FROM pg_class WHERE oid = to_regclass(%s)", [table])
            for (options,) in cursor.fetchall():  # no row if the app was migrated away
                present = {option.partition("=")[0] for option in options or ()}
                if absent := [f"{name} = {wanted[name]}" for name in wanted.keys() - present]:
                    cursor.execute(f"ALTER TABLE {table} SET ({', '.join(absent)})")
