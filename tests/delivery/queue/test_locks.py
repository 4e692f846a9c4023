"""A bulk worker that freezes in a transaction, with locks that urgent work needs."""

from contextlib import closing, suppress
from threading import Event

import psycopg2
import pytest
from django.db import connection

from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import locks
from notifyhub.delivery.queue import tick as queue_tick
from notifyhub.delivery.send.sender import Sender
from notifyhub.providers.models import ProviderState
from preferences.models import Recipient
from tests.support.dumps import database_url
from tests.support.hub import everywhere
from tests.support.races import at_once
from tests.support.waiting import wait_for

CAP_LOCKS = "SELECT FROM delivery_caplock FOR UPDATE"


@pytest.fixture
def freeze():
    """Leaves a session in a transaction after one statement. Returns whether it still lives."""
    sessions = []

    def freeze(statement, name=locks.BULK_SESSION):
        sessions.append(session := psycopg2.connect(database_url(), application_name=name))
        session.cursor().execute(f"SET idle_in_transaction_session_timeout = 0; {statement}")
        pid = session.get_backend_pid()

        def lives():
            with connection.cursor() as cursor:
                cursor.execute("SELECT FROM pg_stat_activity WHERE pid = %s", [pid])
                return bool(cursor.rowcount)

        return lives

    yield freeze
    for session in sessions:
        with closing(session), suppress(psycopg2.Error):
            session.rollback()


@pytest.fixture
def capped_user(hub):
    caps = [{"kind": "marketing", "limit": 5, "per": "1h"}]
    hub.catalog({"caps": caps}, flash=everywhere("offers", priority="high"))
    user = hub.user()
    hub.send("offer", user, "push")
    return user


@pytest.mark.parametrize(("type", "fields"), [("order", {"collapse_key": "k"}), ("flash", {})])
def test_one_locked_person_holds_up_nobody_else_in_the_batch(
    hub, freeze, capped_user, type, fields
):
    lives = freeze(CAP_LOCKS, name="someone else")
    theirs = hub.post(type, capped_user, "push", **fields)
    others = [hub.post("alert", hub.user(), "push", collapse_key="k") for _ in range(20)]

    Sender("push.high").run()

    assert [hub.standing(other) for other in others] == [[("sent", None)]] * 20
    assert hub.standing(theirs) == [("scheduled", "ordering")]
    assert lives()


def test_an_urgent_message_takes_its_persons_lock_from_a_frozen_bulk_worker(
    hub, freeze, capped_user
):
    lives, bystander_lives = freeze(CAP_LOCKS), freeze("SELECT txid_current()")
    notification = hub.post("alert", capped_user, "push", collapse_key="k")

    wait_for(lambda: hub.drain() or hub.standing(notification) == [("sent", None)])

    assert (lives(), bystander_lives()) == (False, True)


def test_a_first_lock_that_bulk_work_holds_can_be_passed_over_too(hub):
    user = hub.user()
    theirs = hub.post("order", user, "push", collapse_key="k")
    other = hub.post("alert", hub.user(), "push", collapse_key="k")
    held, sent = Event(), Event()

    def bulk():
        with locks.locking_people([Recipient.objects.earliest("pk").pk], urgent=False):
            held.set()
            assert sent.wait(15)

    at_once(bulk, lambda: (held.wait(), Sender("push.high").run(), sent.set()))

    assert hub.standing(other) == [("sent", None)]
    assert hub.standing(theirs) == [("scheduled", "ordering")]


def while_ticking(work):
    done = []

    def tick():
        wait_for(lambda: queue_tick.tick() or done)

    at_once(lambda: done.append(work()), tick)


def test_the_tick_frees_an_inbox(hub, freeze):
    hub.catalog(bell=everywhere("security", channels=["in_app"]))
    user = hub.user()
    hub.send("bell", user)
    lives = freeze("SELECT FROM inbox_inbox FOR UPDATE")
    hub.post("bell", user)

    while_ticking(Sender("in_app.high").run)

    assert (hub.bodies(user), lives()) == (["hi", "hi"], False)


def test_the_tick_frees_a_breaker(hub, freeze):
    ProviderState.objects.create(name="apns", streak=[["someone", "", 0]])
    freeze("SELECT FROM providers_providerstate FOR UPDATE")
    hub.post("alert", hub.user(), "push")

    while_ticking(Sender("push.high").run)

    assert Delivery.objects.get().status == "sent"


def test_the_tick_frees_a_user_whom_an_import_holds(hub, freeze):
    user = hub.user()
    event = {"type": "alert", "user_id": user["id"], "idempotency_key": 1, "user": {"name": "Ana"}}
    freeze("SELECT FROM preferences_recipient FOR NO KEY UPDATE")

    while_ticking(lambda: hub.api("POST", "/notifications", event))

    assert Recipient.objects.get().name == "Ana"
