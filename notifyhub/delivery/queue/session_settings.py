"""The settings that every database session needs.

They are stored with the role, since behind PgBouncer a `SET` would stay with one server connection
and not with the process that asked for it.
"""

from django.db import DEFAULT_DB_ALIAS, connections

SETTINGS = {
    # A frozen process would otherwise keep its row locks, and others would wait for ever.
    "idle_in_transaction_session_timeout": "20s",
    # Compiling the test for an area of many polygons takes far longer than running it.
    "jit": "off",
}
STORED = """
    SELECT split_part(unnest(setconfig), '=', 1) FROM pg_db_role_setting
    WHERE setrole = (SELECT oid FROM pg_roles WHERE rolname = session_user)
        AND setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


def store_settings(using: str = DEFAULT_DB_ALIAS, **_: object) -> None:
    """Runs after every `migrate`.

    Settings that the role already has, such as an operator's, stay.
    """
    connection = connections[using]
    with connection.cursor() as cursor:
        cursor.execute(STORED)
        absent = SETTINGS.keys() - {name for (name,) in cursor.fetchall()}
        cursor.execute("SELECT quote_ident(current_database())")
        [(database,)] = cursor.fetchall()
        for name in absent:
            cursor.execute(
                f"ALTER ROLE SESSION_USER IN DATABASE {database} SET {name} = '{SETTINGS[name]}'"
            )
    if absent and not connection.in_atomic_block:
        connection.close()  # only a new session has them
