from django.db import connection

from notifyhub.delivery.queue.table_settings import apply_settings


def options(table):
    with connection.cursor() as cursor:
        cursor.execute("SELECT reloptions FROM pg_class WHERE relname = %s", [table])
        return dict(option.split("=") for option in cursor.fetchone()[0])


def test_migrating_gives_the_hot_tables_a_vacuum_threshold_that_does_not_grow(db):
    for table in ("queue_notification", "queue_delivery", "queue_event"):
        assert options(table)["autovacuum_vacuum_scale_factor"] == "0"
        assert options(table)["autovacuum_vacuum_threshold"] == "50000"


def test_migrating_again_restores_a_missing_setting_and_keeps_an_operators_own(db):
    before = options("queue_delivery")
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE queue_delivery RESET (fillfactor)")
        cursor.execute("ALTER TABLE queue_delivery SET (autovacuum_vacuum_threshold = 7)")
    apply_settings()
    assert options("queue_delivery") == before | {"autovacuum_vacuum_threshold": "7"}
