from contextlib import suppress

from django.db import connection, transaction

from notifyhub.database.planning import prepared
from tests.support.waiting import wait_for


def run(query, **parameters):
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchall() if cursor.description else None


def uses(marker):
    """How often the statement with this in its text has run under the plan that it has now."""
    found = "SELECT generic_plans FROM pg_prepared_statements WHERE statement LIKE %(like)s"
    return [count for (count,) in run(found, like=f"%{marker}%")]


def test_a_plan_is_used_again_and_in_time_made_anew(transactional_db):
    query = prepared("SELECT %(a)s::int + %(b)s::int * %(a)s::int AS renewed")
    assert [run(query, a=a, b=10) for a in (1, 2)] == [[(11,)], [(22,)]]
    assert uses("AS renewed") == [2]
    wait_for(lambda: run(query, a=1, b=1) and uses("AS renewed") == [1], what="a new plan")


def test_it_works_after_the_transaction_that_prepared_it_was_rolled_back(transactional_db):
    query = prepared("SELECT %(text)s::text AS undone")
    with suppress(KeyError), transaction.atomic():
        run(query, text="first")
        raise KeyError
    assert run(query, text="$text$'; --") == [("$text$'; --",)]


def test_it_works_in_a_session_that_a_pooler_has_reset(transactional_db):
    query = prepared("SELECT 1 AS reset")
    run(query)
    run("DISCARD ALL")
    assert run(query) == [(1,)]
    connection.close()


def test_the_planners_settings_end_with_the_statement(transactional_db):
    assert run(prepared("SELECT current_setting('enable_seqscan')")) == [("off",)]
    assert run("SHOW enable_seqscan") == [("on",)]
