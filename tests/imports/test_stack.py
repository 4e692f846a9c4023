"""The admin in a browser, with a real worker and beat."""

import signal
from contextlib import closing

import psycopg2
import pytest
from playwright.sync_api import expect

from notifyhub.local.stack import Stack
from tests.support.waiting import wait_for

pytestmark = pytest.mark.stack


@pytest.fixture(scope="module")
def own_stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("imports"), only=["web", "background", "beat"]) as stack:
        yield stack


@pytest.fixture
def sql(own_stack):
    with closing(psycopg2.connect(own_stack.env["DATABASE_URL"])) as connection:
        connection.autocommit = True

        def sql(statement):
            with connection.cursor() as cursor:
                cursor.execute(statement)
                return cursor.fetchone()[0] if cursor.description else None

        yield sql


def test_the_command_exits_with_1_only_if_a_row_was_refused(own_stack, tmp_path):
    file = tmp_path / "users.csv"
    file.write_text("email\na@example.com\n")
    assert own_stack.run("users", "import", file).returncode == 0
    file.write_text("email\nnobody\n")
    assert own_stack.run("users", "import", file).returncode == 1


def test_an_upload_outlives_its_worker(own_stack, sql, page, tmp_path):
    file = tmp_path / "users.csv"
    rows = "".join(f"u{n},,{'x' * 400}\n" for n in range(3000))  # more than one piece
    file.write_text(f"user_id,email,note\nfirst,bad\n{rows}")
    page.goto(f"{own_stack.url}/admin/imports/upload/add/")
    page.fill("[name=username]", own_stack.admin_user)
    page.fill("[name=password]", own_stack.admin_password)
    page.press("[name=password]", "Enter")
    page.set_input_files("[name=file]", file)

    with closing(psycopg2.connect(own_stack.env["DATABASE_URL"])) as blocker:
        # An uncommitted user from the second batch holds the worker there.
        blocker.cursor().execute(
            "INSERT INTO preferences_recipient (external_id, name, email, email_verified, phone,"
            " locale, timezone, attributes, choices, unsubscribed, created_at)"
            " VALUES ('u2999', '', '', true, '', '', '', '{}', '{}', false, now())"
        )
        page.locator("#upload_form [type=submit]").click()
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.locator("#tally")).to_contain_text("2,000 of 3,001 rows", timeout=30_000)
        killed = own_stack.pid("background")
        own_stack.signal("background", signal.SIGKILL, children=True)
        wait_for(lambda: own_stack.pid("background") not in (None, killed))
    # Spares the test the wait for the lease, and for beat's next turn.
    sql("UPDATE imports_upload SET leased_until = now()")
    sql("UPDATE django_celery_beat_intervalschedule SET every = 1 WHERE every = 30")
    sql("UPDATE django_celery_beat_periodictasks SET last_update = now()")

    expect(page.locator("#status")).to_have_text("Finished", timeout=60_000)
    expect(page.locator("#tally")).to_contain_text("3,000 created, 0 updated, 0 unchanged, 1 ref")
    expect(page.locator("#refused")).to_contain_text("This is not an email address")
    assert sql("SELECT count(*) FROM preferences_recipient WHERE external_id LIKE 'u%'") == 3000
    assert sql("SELECT count(*) FROM imports_piece") == 0
