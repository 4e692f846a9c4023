"""A filter's `user_id`, `idempotency_key` and `collapse_key`, wherever a message is."""

from uuid import UUID

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from notifyhub.delivery.chunks import leases
from notifyhub.delivery.models import Delivery, Notification, Run
from notifyhub.delivery.queue.tick import tick
from notifyhub.delivery.send.sender import Sender
from notifyhub.producers.keys import create_key
from tests.broadcasts.desk import BroadcastDesk
from tests.campaigns.desk import Desk
from tests.delivery.operations.test_cancelling import ask_for_a_retry, cancel
from tests.support.hub import everywhere

FILTERS = [{"user_id": 7}, {"idempotency_key": "first"}, {"collapse_key": "ride:1"}]
each_filter = pytest.mark.parametrize("conditions", FILTERS, ids=lambda each: min(each))


def two(hub, channel, type="order"):
    """Each filter matches only the first."""
    return (
        hub.post(type, hub.user("7"), channel, idempotency_key="first", collapse_key="ride:1"),
        hub.post(type, hub.user("8"), channel, collapse_key="ride:2"),
    )


@each_filter
def test_it_cancels_only_what_matches_and_only_for_its_producer(hub, conditions):
    first, other = two(hub, "email")

    assert cancel(hub, key=create_key("other", ["send"]), **conditions) == 0
    assert cancel(hub, **dict.fromkeys(conditions, "unknown")) == 0
    assert cancel(hub, **conditions, type="offer") == 0
    assert cancel(hub, **conditions) == 1

    assert hub.standing(first) + hub.standing(other) == [("skipped", "cancelled"), ("queued", None)]


@each_filter
def test_it_stops_a_retry_of_what_is_in_the_log(hub, conditions):
    sent = two(hub, "email")
    hub.drain()
    hub.archive()

    cancel(hub, **conditions)
    for each in sent:
        ask_for_a_retry(hub, "sendgrid", UUID(hub.delivery(each)["id"]))
    hub.drain()

    assert [hub.delivery(each)["attempts"] for each in sent] == [1, 2]


@each_filter
def test_a_key_withdraws_from_the_inbox_and_a_user_alone_keeps_its_history(hub, conditions):
    hub.catalog(note=everywhere("orders", channels=["in_app"]))
    two(hub, "in_app", "note")
    hub.drain()
    hub.archive()

    cancel(hub, **conditions)

    assert hub.bodies({"id": "7"}) == (["hi"] if "user_id" in conditions else [])
    cancel(hub, **conditions, since="2020-01-01T00:00:00Z")
    assert (hub.bodies({"id": "7"}), hub.bodies({"id": "8"})) == ([], ["hi"])


@each_filter
def test_it_selects_dead_letters_in_the_api_and_the_command(hub, conditions):
    first, other = two(hub, "email")
    [(name, value)] = conditions.items()
    flag = f"--{name.replace('_', '-')}"
    Delivery.objects.update(status="dead")

    listed = hub.api("GET", f"/dead-letters?{name}={value}").json()["results"]
    assert [each["notification_id"] for each in listed] == [first["id"]]
    assert hub.api("POST", "/dead-letters/replay", {"filter": conditions}).json()["replayed"] == 1
    Delivery.objects.update(status="dead")
    with pytest.raises((CommandError, SystemExit)):
        call_command("dead", "discard", flag, "")
    call_command("dead", "discard", flag, str(value))

    assert [hub.delivery(each)["status"] for each in (first, other)] == ["skipped", "dead"]


@pytest.mark.parametrize("stage", ["unread", "in a chunk", "leased"])
@pytest.mark.parametrize("channel", [{}, {"channel": "email"}], ids=["all", "email"])
def test_one_user_leaves_a_campaign_that_goes_on_for_the_others(hub, stage, channel):
    desk = Desk(hub)
    people = desk.people(3)
    gone = people[1]
    offer, _ = desk.launch(type="offer"), desk.launch(type="letter")
    if stage != "unread":
        desk.release()
    if stage == "leased":
        assert leases.claim("email.bulk", 10, timezone.now(), {})

    cancel(hub, user_id=gone.external_id, campaign=offer["id"], **channel)
    hub.hurry()
    tick()  # recovers the lease
    hub.hurry()
    desk.work()

    received = desk.received()
    assert [received[each.email] for each in people] == [2, 1, 2]
    assert [received[each.devices.get().token] for each in people] == [1, len(channel), 1]


def test_cancels_of_unread_users_do_not_grow_the_run_that_every_batch_loads(hub):
    desk = Desk(hub)
    *gone, last = desk.people(4)
    desk.launch(type="letter")
    runs = []
    for person in (*gone, gone[0]):
        cancel(hub, user_id=person.external_id)
        runs.append(Run.objects.values().get())
    desk.work()

    assert runs == runs[:1] * 4
    assert desk.received() == {last.email: 1}


def test_one_users_sent_campaign_message_is_not_retried(hub):
    desk = Desk(hub)
    people = desk.people(2)
    desk.launch(type="letter")
    desk.work()
    hub.archive()
    assert not Notification.history.exists()  # they are compact records

    cancel(hub, user_id=people[0].external_id)
    for id in Delivery.history.values_list("id", flat=True):
        ask_for_a_retry(hub, "sendgrid", id)
    desk.work()

    assert [desk.received()[each.email] for each in people] == [1, 2]


def test_users_leave_a_broadcast_whether_or_not_it_has_read_them(hub, monkeypatch):
    monkeypatch.setattr("notifyhub.broadcasts.expansion.STRETCH", 2)
    desk = BroadcastDesk(hub)
    first, second, third, fourth = desk.followers(4)
    desk.broadcast(idempotency_key="c1")

    assert cancel(hub, user_id=second.external_id, idempotency_key="c2") == 0
    for person in (first, fourth):
        cancel(hub, user_id=person.external_id, idempotency_key="c1")
    desk.work()

    assert desk.reached(second, third)
    assert desk.standing(first) == desk.standing(fourth) == [("push", "skipped", "cancelled")]


@pytest.mark.parametrize("conditions", FILTERS[1:], ids=lambda each: min(each))
def test_a_key_stops_a_broadcast_and_withdraws_it(hub, conditions):
    desk = BroadcastDesk(hub)
    hub.catalog(note=everywhere("orders", channels=["in_app", "push"]))
    people = desk.followers(2)
    desk.broadcast("note", idempotency_key="first", collapse_key="ride:1")
    desk.broadcast("note", data={"text": "other"})
    Sender("in_app.high").run()
    hub.archive()

    assert cancel(hub, **conditions) == 2
    desk.work()

    assert desk.reached(*people)
    assert hub.bodies({"id": people[0].external_id}) == ["other"]
