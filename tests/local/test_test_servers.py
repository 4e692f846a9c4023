import pytest
from django.conf import settings
from django.db import connection

from notifyhub.celery import app
from tests.support.servers import POSTGRES, REDIS


def test_the_database_is_the_private_one_and_folds_case_beyond_ascii(db):
    with connection.cursor() as cursor:
        cursor.execute("SELECT inet_server_port(), current_setting('server_encoding'), lower('É')")
        assert cursor.fetchone() == (POSTGRES.port, "UTF8", "é")


@pytest.mark.parametrize("round_", [1, 2])
def test_tasks_go_to_the_private_redis_which_each_test_finds_empty(
    transactional_db, redis_client, round_
):
    app.send_task("anything", queue="control")

    assert REDIS.url == settings.REDIS_URL
    assert redis_client.llen("control") == 1
