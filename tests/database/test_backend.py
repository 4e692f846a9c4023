from contextlib import closing
from datetime import UTC, datetime

import psycopg2
from django.db import close_old_connections, connection

from tests.support.servers import POSTGRES


def ask(query, *parameters):
    with closing(psycopg2.connect(POSTGRES.url)) as other, other.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchone()[0]


def own_pid():
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return cursor.fetchone()[0]


def test_times_are_read_in_utc(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT '2027-03-01 10:30+01'::timestamptz")
        [moment] = cursor.fetchone()

    assert (moment, moment.tzinfo) == (datetime(2027, 3, 1, 9, 30, tzinfo=UTC), UTC)


def test_checking_a_healthy_connection_asks_the_server_nothing(transactional_db):
    pid = own_pid()
    assert connection.is_usable()
    last = ask("SELECT query FROM pg_stat_activity WHERE pid = %s", pid)
    assert last == "SELECT pg_backend_pid()"


def test_a_connection_that_the_server_ended_is_replaced_before_it_is_used(transactional_db):
    pid = own_pid()
    assert ask("SELECT pg_terminate_backend(%s, 30000)", pid)
    close_old_connections()  # as before each request and task
    assert own_pid() != pid
