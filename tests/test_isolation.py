"""The suite's own machinery: what one test leaves must not reach the next."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from django.contrib.auth.models import Group, Permission
from django.db import connection

from tests.support.browser import open_page
from tests.support.stacks import UNMARKED

ROOT = Path(__file__).parents[1]
UNMARKED_TESTS = """
import subprocess, sys

def test_in_another_process_and_ignoring_how_it_ends():
    find = "from notifyhub.local.programs import program; print(program('redis-server'), end='')"
    subprocess.run([subprocess.check_output([sys.executable, "-c", find]), "--version"])

def test_the_next_is_not_blamed():
    pass
"""


def ask(query):
    with connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetchall() if cursor.description else None


def contents():
    tables = connection.introspection.table_names()
    return {table: ask(f'SELECT t::text FROM "{table}" AS t ORDER BY 1') for table in tables}


@pytest.mark.parametrize("analyzed", [False, True])
def test_the_database_is_put_back_as_migrated(transactional_db, django_db_setup, request, analyzed):
    before = contents()
    assert before["auth_group_permissions"]
    assert not before["queue_delivery"]
    hub = request.getfixturevalue("hub")
    hub.send("order", hub.user())
    Group.objects.filter(name="Ops").delete()
    Group.objects.create(name="Visitors")
    Permission.objects.filter(codename="view_group").update(name="Renamed")
    if analyzed:
        ask("ANALYZE queue_delivery")

    django_db_setup.restore()

    assert contents() == before
    assert ask("SELECT reltuples FROM pg_class WHERE relname = 'queue_delivery'") == [(-1,)]
    assert ask("SHOW session_replication_role") == [("origin",)]


def test_a_session_keeps_no_setting_lock_or_temporary_table(transactional_db, django_db_setup):
    django_db_setup.restore()
    ask("SET work_mem = '77MB'; CREATE TEMP TABLE left_over (); SELECT pg_advisory_lock(1)")

    django_db_setup.restore()

    assert ask("SHOW work_mem") != [("77MB",)]
    assert ask("SELECT to_regclass('left_over')") == [(None,)]
    assert ask("SELECT objid FROM pg_locks WHERE locktype = 'advisory'") == []


def test_a_page_leaves_no_cookie_no_other_page_and_no_event_loop():
    with open_page() as first:
        first.context.add_cookies([{"name": "a", "value": "b", "url": "http://127.0.0.1"}])
        other = first.context.browser.new_page()

    assert other.is_closed()
    asyncio.run(asyncio.sleep(0))
    with open_page() as second:
        assert second.context.cookies() == []


def test_a_test_that_starts_a_redis_without_the_stack_marker_fails(tmp_path, monkeypatch):
    monkeypatch.delenv("NOTIFYHUB_FETCH_PROGRAMS", raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    (tmp_path / "test_unmarked.py").write_text(UNMARKED_TESTS)
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.stacks"]

    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert UNMARKED in ran.stdout
    assert "ERROR test_unmarked.py::test_in_another_process" in ran.stdout
    assert "2 passed, 1 error" in ran.stdout
