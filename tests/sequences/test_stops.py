"""What ends a run, in whatever order it arrives, and what meets its goal."""

import itertools
import threading

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from notifyhub.delivery.models import Delivery
from notifyhub.producers.keys import create_key
from notifyhub.producers.models import Producer
from notifyhub.sequences.events import Report, record
from tests.support.hub import everywhere
from tests.support.waiting import wait_for

FIRST = {"send": "first"}
CANCELLED = ("skipped", "cancelled")
GOAL = {"event": "bought", "within": "3d"}


def test_a_stop_ends_the_run_and_says_why(shop):
    shop.leave()
    shop.after("1h")
    shop.buy()
    shop.after("2h")

    run = shop.run()
    assert (run["status"], run["reason"], run["detail"]) == ("stopped", "event", "bought")
    assert (run["step"], run["wakes_at"], shop.standing()) == (2, None, [("sent", None)])


def test_a_stop_ends_only_runs_with_its_key_user_and_tenant(shop):
    other = shop.hub.user()
    shop.hub.tenant("acme")
    shop.leave(7), shop.leave(8), shop.leave(7, tenant="acme"), shop.leave(7, other)
    shop.buy("7")
    assert shop.statuses() == ["stopped", "waiting", "waiting"]
    shop.buy(8, tenant="acme")
    shop.buy(None, tenant="acme")
    assert shop.statuses() == ["stopped", "waiting", "stopped"]
    assert shop.runs(other)[0]["status"] == "waiting"


@pytest.mark.parametrize("key", ["{{ data.cart }}", "cart-{{ data.cart }}"])
@pytest.mark.parametrize("early", [False, True])
def test_a_stop_that_lacks_the_key_ends_all_of_the_users_runs(shop, key, early):
    shop.sequence(key=key)
    if early:
        shop.buy(None)
    for cart in (1, 2, None):
        shop.leave(cart, ago="1m")
    if not early:
        shop.buy(None)

    assert shop.statuses() == ["stopped"] * 3


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize(
    ("stopped_at", "status"), [(":00:59", "waiting"), (":01:00", "stopped"), (":01:01", "stopped")]
)
def test_order_goes_by_when_they_occurred(shop, early, stopped_at, status):
    hour = f"{shop.body('x')['idempotency_key'][:10]}T11"
    events = [("cart_left", ":01:00"), ("bought", stopped_at)]
    for name, at in reversed(events) if early else events:
        shop.event(name, occurred_at=f"{hour}{at}Z")
    shop.after("1h")

    assert (shop.statuses(), len(shop.made())) == ([status], status == "waiting")


def test_an_early_stop_does_not_reach_another_key_or_tenant(shop):
    shop.hub.tenant("acme")
    shop.buy(7)
    shop.leave(8, ago="1m"), shop.leave(7, ago="1m", tenant="acme"), shop.leave(7, ago="3d")

    assert shop.statuses() == ["waiting", "waiting", "stopped"]


@pytest.mark.parametrize("together", [False, True])
def test_a_start_after_a_stop_is_live_in_every_order_of_arrival(shop, together):
    events = [("cart_left", "30m", "old"), ("bought", "20m", ""), ("cart_left", "10m", "new")]
    for cart, order in enumerate(itertools.permutations(events)):
        bodies = [shop.body(name, cart, ago=ago, data={"text": text}) for name, ago, text in order]
        for some in [bodies] if together else [[body] for body in bodies]:
            shop.batch(*some)

    assert [run["key"] for run in shop.runs() if run["status"] == "waiting"] == list("012345")
    shop.after("1h")
    assert [message.body for message in shop.hub.sandbox.messages()] == ["new"] * 6


def test_events_without_a_time_occur_in_the_order_of_their_batch(shop):
    order = [("cart_left", 1), ("bought", 1), ("bought", 2), ("cart_left", 2)]
    shop.batch(*(shop.body(*each) for each in order))

    assert shop.statuses() == ["stopped", "waiting"]


def test_a_stop_that_is_dated_far_ahead_counts_as_now(shop):
    shop.buy(occurred_at="2199-01-01T00:00:00Z")
    shop.leave()

    assert shop.statuses() == ["waiting"]


def test_a_user_and_key_have_one_live_run(shop):
    shop.leave()
    wakes_at = shop.run()["wakes_at"]
    shop.batch(shop.body("cart_left"), shop.body("cart_left"))
    assert shop.run()["wakes_at"] == wakes_at

    shop.buy()
    assert shop.statuses() == ["stopped"]
    shop.leave()
    shop.after("1h")
    shop.after("2h")
    shop.leave()
    assert shop.statuses() == ["stopped", "finished", "waiting"]


def test_without_a_key_a_user_has_one_live_run(shop):
    shop.sequence(key="")
    shop.leave(1), shop.leave(2)
    assert shop.run()["key"] is None
    shop.buy(3)
    assert shop.statuses() == ["stopped"]


def overlap(first, second):
    """Hold `first` uncommitted until `second`, in another session, waits for one of its locks."""

    def other():
        second()
        connection.close()

    def is_blocked():
        with connection.cursor() as cursor:
            cursor.execute("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
            return cursor.fetchone()[0] or not thread.is_alive()

    thread = threading.Thread(target=other)
    with transaction.atomic():
        first()
        thread.start()
        wait_for(is_blocked)
    thread.join()


def recording(shop, name, results=None, **fields):
    body = shop.body(name, **fields)
    report = Report(**body)
    return lambda: (results if results is not None else []).extend(
        record(Producer.objects.get(), [report])
    )


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("names", [("cart_left", "bought"), ("bought", "cart_left")])
def test_a_start_and_a_stop_in_two_transactions_do_not_miss_each_other(shop, names, known):
    shop.event("seen", user=shop.user if known else shop.hub.user())  # it makes the partitions
    overlap(*(recording(shop, name) for name in names))

    assert shop.statuses() == ["stopped"]


def test_two_starts_in_two_transactions_make_one_run(shop):
    shop.event("seen")
    overlap(recording(shop, "cart_left"), recording(shop, "cart_left"))

    assert shop.statuses() == ["waiting"]


@pytest.mark.parametrize("same_user", [False, True])
def test_a_key_that_two_transactions_use_is_stored_once(shop, same_user):
    shop.event("seen")
    results, other = [], shop.user if same_user else shop.hub.user()
    overlap(
        recording(shop, "cart_left", results, idempotency_key="k"),
        recording(shop, "cart_left", results, idempotency_key="k", user=other),
    )

    first, second = results
    if same_user:
        assert (second.id, second.replayed) == (first.id, True)
    else:
        assert (second.code, shop.runs(other)) == ("idempotency_key_reused", [])


def test_a_stop_that_arrives_during_the_last_step_cancels_it(shop):
    shop.sequence(FIRST)
    shop.leave()
    overlap(shop.hub.advance, recording(shop, "bought"))
    shop.hub.drain()

    assert (shop.statuses(), shop.standing()) == (["stopped"], [CANCELLED])


def quiet_hours(shop):
    shop.hub.catalog({"defaults": {"quiet_hours": {"start": "11:00", "end": "20:00"}}})
    shop.types("offers")


def digest(shop):
    shop.types(digest={"window": "5h"})


def retry(shop):
    shop.hub.sandbox.fail("apns", status=503)


def user_pause(shop):
    until = {"paused_until": f"{int(shop.body('x')['idempotency_key'][:4]) + 1}-01-01T00:00:00Z"}
    assert shop.hub.api("PATCH", f"/users/{shop.user['id']}/preferences", until).status_code == 200


@pytest.mark.parametrize("is_last", [False, True])
@pytest.mark.parametrize(
    ("hold", "reason"), [(quiet_hours, "quiet_hours"), (digest, "digest"), (retry, "retry")]
)
def test_a_stop_holds_back_a_step_that_has_not_left(shop, hold, reason, is_last):
    hold(shop)
    shop.sequence(FIRST, *([] if is_last else [{"wait": "1d"}, FIRST]))
    shop.leave()
    shop.after("0s")
    assert shop.standing() == [("scheduled", reason)]
    assert shop.statuses() == ["finished" if is_last else "waiting"]

    shop.buy()
    shop.after("9h")

    assert (shop.standing(), shop.statuses()) == ([CANCELLED], ["stopped"])
    assert shop.hub.sandbox.messages() == []
    totals = shop.counts()["counts"]
    assert (totals["finished"], totals["stopped"]) == (0, 1)


def test_a_stop_reaches_a_step_that_has_been_held_for_weeks(shop):
    user_pause(shop)
    shop.sequence(FIRST)
    shop.leave()
    shop.after("0s")
    shop.after("20d")
    shop.buy()

    assert shop.standing() == [CANCELLED]


def test_a_stop_takes_only_its_own_event_out_of_a_digest(shop):
    digest(shop)
    shop.sequence(FIRST)
    for cart in (1, 2):
        shop.leave(cart, data={"text": f"cart {cart}"})
        shop.after("1s")
    shop.buy(2)
    shop.after("6h")

    assert [message.body for message in shop.hub.sandbox.messages()] == ["cart 1"]


def test_a_stop_leaves_a_finished_run_and_its_inbox_alone(shop):
    shop.types(channels=["in_app", "email"], expires_after="9d")
    shop.sequence(FIRST)
    shop.leave()
    shop.after("0s")
    shop.buy()

    assert (shop.statuses(), shop.hub.bodies(shop.user)) == (["finished"], ["hi"])


def test_a_vendors_late_report_does_not_retry_a_stopped_step(shop):
    shop.types(channels=["sms"])
    shop.leave()
    shop.after("1h")
    shop.hub.archive()
    shop.buy()

    assert list(Delivery.history.values_list("status", "cancelled")) == [("sent", True)]


def test_a_paused_sequence_still_starts_and_stops(shop):
    shop.hub.api("POST", "/sequences/cart/pause")
    shop.leave(1), shop.leave(2), shop.buy(1)

    assert shop.statuses() == ["stopped", "waiting"]


def test_a_run_is_stopped_on_request_with_what_it_has_not_sent(shop):
    shop.leave()
    shop.after("1h", drain=False)
    path = f"/sequence-runs/{shop.run()['id']}/stop"
    assert shop.hub.api("POST", path, key=create_key("ads", ["send", "read"])).status_code == 404

    answers = [shop.hub.api("POST", path).json() for _ in range(2)]

    assert answers == [shop.run()] * 2
    assert (answers[0]["reason"], answers[0]["detail"]) == ("request", "producer:shop")
    assert (shop.standing(), shop.counts()["counts"]["stopped"]) == ([CANCELLED], 1)


def test_a_run_whose_step_is_refused_holds_back_its_earlier_message(shop):
    shop.sequence(FIRST, {"send": "second"})
    shop.leave()
    shop.hub.catalog(second=everywhere("orders", channels=["push"], schema={"required": ["total"]}))

    shop.after("1s", drain=False)

    assert (shop.run()["reason"], shop.standing()) == ("refused", [CANCELLED])


def test_the_goal_is_met_once_by_an_event_within_its_time(shop):
    shop.sequence(FIRST, goal=GOAL, stop_on=[])
    shop.buy(0)
    shop.leave(0, ago="1h")  # its goal arrived first
    for cart in (1, 2, 3, 4):
        shop.leave(cart)
    shop.after("71h")
    shop.buy(1), shop.buy(1), shop.buy(2, ago="4d")
    shop.after("9d")
    shop.buy(3), shop.buy(4, ago="10d")

    assert [bool(run["goal_met_at"]) for run in shop.runs()] == [True, True, False, False, True]
    assert (shop.statuses(), shop.counts()["counts"]["goal_met"]) == (["finished"] * 5, 3)


def test_the_counts_tell_where_people_are(shop):
    shop.sequence(goal=GOAL)
    shop.leave(1)
    shop.after("1h")
    shop.leave(2), shop.leave(3)
    shop.after("2h")
    shop.leave(4), shop.buy(3)

    assert shop.counts() == {
        "name": "cart",
        "version": 2,
        "enabled": True,
        "paused": False,
        "counts": {"started": 4, "waiting": 2, "finished": 1, "stopped": 1, "goal_met": 1}
        | {"on_other_versions": 0},
        "steps": [
            {"definition": {"wait": "1h"}, "waiting": 1, "sent": 0, "skipped": 0},
            {"definition": {"send": "first"}, "waiting": 0, "sent": 3, "skipped": 0},
            {"definition": {"wait": "2h"}, "waiting": 1, "sent": 0, "skipped": 0},
            {"definition": {"send": "second"}, "waiting": 0, "sent": 1, "skipped": 0},
        ],
    }


def test_a_batch_of_any_size_takes_the_same_queries(shop):
    def queries(size):
        shop.batch(*(shop.body("cart_left", n) for n in range(size)))
        shop.after("1h", drain=False)
        bodies = [shop.body(name, n) for n in range(size) for name in ("bought", "cart_left")]
        with CaptureQueriesContext(connection) as captured:
            shop.batch(*bodies)
        count = len(captured)
        shop.buy(None)
        return count

    queries(1)
    assert queries(2) == queries(40)
