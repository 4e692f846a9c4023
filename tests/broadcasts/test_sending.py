"""Who a broadcast reaches, and that it keeps the rules of its type."""

import pytest
from django.utils import timezone

from notifyhub.broadcasts import background
from notifyhub.campaigns.lists import add_to_list
from notifyhub.delivery.chunks import leases
from notifyhub.delivery.models import Broadcast, Chunk, Delivery
from notifyhub.delivery.queue import tick
from tests.broadcasts.desk import later, soon
from tests.campaigns.desk import quiet_now
from tests.support.hub import everywhere

LEFT = [("push", "skipped", "left_list")]


@pytest.mark.usefixtures("small_chunks")
def test_a_long_list_is_read_in_the_background_as_it_was_when_accepted(desk, hub, monkeypatch):
    [newcomer] = desk.people(1)
    people = desk.followers(11)
    posted = desk.broadcast(actor=people[9].external_id)
    assert (posted["people"], desk.counts(posted)) == (4, {"queued": 4})
    add_to_list("doc:7", [newcomer.pk])
    desk.followers(1)
    desk.leave(people[10])
    hub.drain()
    assert desk.get(posted)["status"] == "running"

    woken = []
    monkeypatch.setattr(tick.wakeups, "wake_broadcasts", lambda: woken.append(True))
    tick.tick()  # as after a crash, when no task is left
    desk.work()
    tick.tick()
    assert len(woken) == 1
    assert desk.reached(*people[:9])
    assert (desk.get(posted)["status"], desk.counts(posted)) == ("finished", {"sent": 9})


@pytest.mark.usefixtures("small_chunks")
def test_a_stretch_that_fails_halfway_is_written_once(desk, monkeypatch):
    people = desk.followers(9)
    desk.broadcast()
    with monkeypatch.context() as patch:
        patch.setattr(Broadcast, "save", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            background.advance()
    desk.work()
    assert desk.reached(*people)


@pytest.mark.parametrize("type", ["comment", "ride"])
@pytest.mark.usefixtures("ride")
def test_the_people_of_a_worker_that_died_are_sent_to_once(desk, hub, type):
    people = desk.followers(3)
    posted = desk.broadcast(type)
    assert leases.claim("push.high", 2, timezone.now(), {}, paced=False).size == 2
    assert desk.counts(posted) == {"queued": 1, "sending": 2}
    hub.hurry()
    tick.tick()
    hub.drain()
    assert desk.reached(*people)
    assert desk.counts(posted)["sent"] == 3


def test_someone_who_leaves_before_their_turn_is_not_sent_to(desk, hub):
    stays, leaves, returns = desk.followers(3)
    posted = desk.broadcast(send_at=soon(hours=1), occurred_at="2020-01-01T00:00:00Z")
    hub.drain()
    assert (posted["status"], desk.counts(posted)) == ("scheduled", {"scheduled": 3})
    assert desk.standing(leaves) == [("push", "scheduled", "send_at")]
    desk.leave(leaves)
    desk.leave(returns)
    add_to_list("doc:7", [returns.pk])
    with later(hours=2):
        hub.drain()
        assert desk.get(posted)["status"] == "finished"
    assert desk.reached(stays)
    assert desk.standing(leaves) == desk.standing(returns) == LEFT
    assert desk.counts(posted) == {"sent": 1, "skipped": 2}
    trace = desk.trace(stays)
    assert trace["occurred_at"].startswith("2020-01-01")
    first = trace["deliveries"][0]["events"][0]
    assert (first["reason"], first["due_at"]) == ("send_at", posted["due_at"])


@pytest.mark.parametrize("swept", [True, False])
def test_everyone_has_left_a_deleted_list_though_another_takes_its_name(desk, hub, swept):
    [person] = desk.followers(1)
    desk.broadcast()
    if swept:
        assert hub.api("DELETE", "/lists/doc:7").status_code == 204
    else:
        type(person.memberships.get().list).objects.update(name=None)
    add_to_list("doc:7", [person.pk])
    hub.drain()
    assert desk.standing(person) == LEFT


def test_a_held_message_needs_no_pacer_and_is_checked_again_when_it_goes(desk, hub):
    stays, leaves = desk.followers(2, **quiet_now())
    posted = desk.broadcast("news")
    hub.drain()
    assert desk.standing(stays) == [("push", "scheduled", "quiet_hours")]
    assert (desk.get(posted)["status"], desk.counts(posted)) == ("running", {"scheduled": 2})
    desk.leave(leaves)
    with later(hours=2):
        hub.drain()
    assert desk.reached(stays)
    assert desk.standing(leaves) == LEFT


def test_consent_and_expiry_are_checked_at_each_turn(desk, hub):
    people = desk.followers(2)
    no = {"categories": {"offers": {"push": False}}}
    posted = desk.broadcast("news")
    hub.api("PATCH", f"/users/{people[0].external_id}/preferences", no)
    hub.drain()
    assert desk.standing(people[0]) == [("push", "skipped", "opted_out")]

    posted = desk.broadcast(expires_at=soon(minutes=1))
    with later(minutes=2):
        hub.drain()
    assert desk.standing(people[1]) == [("push", "skipped", "expired")]
    assert desk.counts(posted) == {"skipped": 2}
    assert desk.reached(people[1])


@pytest.mark.parametrize(("type", "queue"), [("comment", "push.high"), ("news", "push.bulk")])
def test_it_keeps_its_types_priority_through_a_retry_and_in_the_log(desk, hub, type, queue):
    people = desk.followers(2)
    hub.sandbox.fail("apns", status=503)
    desk.broadcast(type)
    assert Chunk.objects.get().queue == queue
    hub.drain()
    hub.hurry()
    hub.drain()
    assert desk.reached(*people)
    stored = Delivery.history.all()
    assert sorted((d.queue, d.is_paced, d.attempts) for d in stored) == [
        (queue, False, attempts) for attempts in (1, 2)
    ]
    assert {desk.trace(person)["broadcast"] for person in people} == {
        str(Broadcast.objects.get().pk)
    }


@pytest.mark.usefixtures("ride")
def test_it_keeps_its_types_fallback_chain(desk, hub):
    silent, no_app, leaves = (desk.followers(1, phone=f"+1202555010{n}")[0] for n in range(3))
    no_app.devices.all().delete()
    posted = desk.broadcast("ride")
    waiting = [("push", "queued", None), ("sms", "scheduled", "fallback")]
    assert desk.standing(silent) == waiting
    hub.drain()
    assert desk.standing(silent) == [("push", "sent", None), waiting[1]]
    assert "in 1h" in desk.trace(silent)["deliveries"][1]["events"][0]["detail"]
    assert desk.standing(no_app) == [("push", "skipped", "no_address"), ("sms", "sent", None)]
    assert desk.counts(posted) == {"sent": 3, "scheduled": 2, "skipped": 1}

    desk.leave(leaves)
    with later(minutes=61):
        hub.drain()
    assert desk.standing(silent)[1] == ("sms", "sent", None)
    assert desk.standing(leaves)[1] == ("sms", "skipped", "left_list")
    assert desk.counts(posted) == {"sent": 4, "skipped": 2}


@pytest.mark.usefixtures("ride")
def test_a_chain_that_gets_its_rows_early_still_waits_for_its_time(desk, hub):
    [person] = desk.followers(1, phone="+12025550100")
    person.devices.all().delete()
    desk.broadcast("ride", send_at=soon(hours=3), collapse_key="ride")
    hub.drain()
    assert desk.standing(person) == [
        ("push", "skipped", "no_address"),
        ("sms", "scheduled", "send_at"),
    ]
    assert not Chunk.objects.exists()
    assert not desk.received()


@pytest.mark.usefixtures("thread")
def test_it_keeps_its_types_digest_and_shares_it_with_notifications(desk, hub):
    reader, leaves = desk.followers(2)
    posted = {
        text: desk.broadcast("thread", data={"doc": 7, "text": text})
        for text in ("one", "withdrawn")
    }
    hub.post("thread", {"id": reader.external_id}, data={"doc": 7, "text": "two"})
    desk.broadcast("thread", data={"doc": 7, "text": "three"})
    hub.drain()
    assert desk.counts(posted["one"]) == {"scheduled": 4}
    desk.do(posted["withdrawn"], "cancel")
    desk.leave(leaves)
    with later(minutes=11):
        hub.drain()
        assert hub.bodies({"id": reader.external_id}) == ["3: one two three"]
    assert [message.body for message in hub.sandbox.messages()] == ["3: one two three"]
    assert desk.reached(reader)
    assert desk.get(posted["one"])["status"] == "finished"


@pytest.mark.usefixtures("thread")
def test_a_digest_still_goes_when_its_newest_event_is_of_a_list_that_was_left(desk, hub):
    [reader] = desk.followers(1)
    hub.post("thread", {"id": reader.external_id}, data={"doc": 7, "text": "mention"})
    desk.broadcast("thread", data={"doc": 7, "text": "comment"})
    hub.drain()
    desk.leave(reader)
    with later(minutes=11):
        hub.drain()
    assert [message.body for message in hub.sandbox.messages()] == ["1: mention"]


def test_a_broadcast_replaces_an_older_one_with_its_collapse_key(desk, hub):
    desk.followers(1)
    old = desk.broadcast(collapse_key="meeting", send_at=soon(hours=1), data={"text": "old"})
    desk.broadcast(collapse_key="meeting", send_at=soon(hours=3), data={"text": "new"})
    hub.drain()
    for hours in (2, 4):
        with later(hours=hours):
            hub.drain()
    assert [(m.body, m.collapse_id) for m in hub.sandbox.messages()] == [("new", "meeting")]
    assert desk.counts(old) == {"skipped": 1}


def test_templates_see_its_actor_and_tenant_and_only_that_tenants_inbox_has_it(desk, hub):
    words = {"title": "New", "body": "{{ actor.name }} at {{ tenant.name }}"}
    templates = {"en": {"push": words, "in_app": words}}
    hub.catalog(reply=everywhere("orders", channels=["push", "in_app"], templates=templates))
    author, reader = desk.followers(2)
    hub.api("PATCH", f"/users/{author.external_id}", {"name": "Ada"})
    hub.tenant("acme", name="Acme")
    desk.broadcast("reply", actor=author.external_id, tenant="acme")
    hub.drain()
    assert [message.body for message in hub.sandbox.messages()] == ["Ada at Acme"]

    def inbox(tenant):
        token = hub.api("POST", f"/users/{reader.external_id}/token", {"tenant": tenant}).json()
        shown = hub.api("GET", "/me/inbox", key=token["token"]).json()["results"]
        return [message["body"] for message in shown]

    assert (inbox("acme"), inbox(None)) == (["Ada at Acme"], [])
