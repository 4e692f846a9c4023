from django.db import connection

from tests.privacy.conftest import IN_EACH_STORE, erase, move_to, sweep_after

ROWS = 20_000
# A row of each big table is copied, with these columns changed so that it is someone else's.
OTHERS = {
    "preferences_recipient": "'id', 1000000 + n, 'external_id', n, 'email', n, 'phone', n",
    "preferences_device": "'id', 1000000 + n, 'recipient_id', 1000000 + n, 'token', n",
    "preferences_formeraddress": "'id', 1000000 + n, 'recipient_id', 1000000 + n, 'address', n",
    "preferences_suppression": "'id', 1000000 + n, 'address_hash', md5(n::text)",
    "preferences_consentchange": (
        "'id', 1000000 + n, 'recipient_id', 1000000 + n, 'address_hash', md5(n::text)"
    ),
}
MESSAGES = {
    "notification": (
        "'id', md5(n::text), 'key_hash', md5(n::text),"
        " 'recipient_id', nullif(n % 2, 0) * 1000000 + n,"
        " 'to', jsonb_build_object('email', n || '@x.org', 'phone', n::text), 'digest_id', null"
    ),
    "delivery": (
        "'id', md5(n::text), 'notification_id', md5(n::text), 'channel', 'email', 'address', n"
    ),
    "event": "'id', md5(n::text), 'delivery_id', md5(n::text)",
}


def rows_read():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_stat_force_next_flush()")
        cursor.execute("SELECT pg_stat_clear_snapshot()")
        cursor.execute(
            "SELECT coalesce(pg_partition_root(relid), relid)::regclass::text,"
            " sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables GROUP BY 1"
        )
        return dict(cursor.fetchall())


@IN_EACH_STORE
def test_neither_export_nor_erasure_reads_through_a_big_table(hub, person, history, store):
    move_to(store, hub)
    sweep_after()  # the one pass over the notifications of version 0.1.0
    tables = OTHERS | {f"{store}_{name}": changes for name, changes in MESSAGES.items()}
    with connection.cursor() as cursor:
        for table, changes in tables.items():
            cursor.execute(
                f"INSERT INTO {table} SELECT copy.* FROM (SELECT * FROM {table} LIMIT 1) AS first,"
                f" generate_series(1, {ROWS}) AS n,"
                f" jsonb_populate_record(first::{table}, jsonb_build_object({changes})) AS copy"
            )
            assert cursor.rowcount == ROWS
            cursor.execute(f"ANALYZE {table}")
    before = rows_read()
    assert hub.api("GET", f"/users/{person['id']}/export").status_code == 200
    erase(hub, person)
    sweep_after(minutes=2)
    after = rows_read()
    read = {table: after[table] - before[table] for table in tables}
    assert all(read.values())
    assert {table: count for table, count in read.items() if count > ROWS / 10} == {}
