import pytest
from django.utils import timezone

from notifyhub.delivery.chunks import leases
from notifyhub.delivery.models import Broadcast, Chunk
from notifyhub.delivery.operations import cancel as cancel_deliveries
from notifyhub.delivery.operations import cancel_runs
from notifyhub.producers.keys import create_key
from tests.broadcasts.desk import later, soon
from tests.campaigns.desk import quiet_now
from tests.support.hub import everywhere

CANCELLED = ("skipped", "cancelled")


def cancel_where(hub, key=None, **conditions):
    response = hub.api("POST", "/notifications/cancel", {"filter": conditions}, key=key)
    return response.json()["cancelled"]


def test_a_cancel_stops_what_waits_or_is_claimed_and_may_be_repeated(desk, hub):
    people = desk.followers(3)
    posted, other = desk.broadcast(), desk.broadcast(send_at=soon(hours=1))
    leases.claim("push.high", 1, timezone.now(), {}, paced=False)
    for _ in range(2):
        shown = desk.do(posted, "cancel")
        assert (shown["status"], shown["counts"]["skipped"]) == ("cancelled", 3)
    listed = hub.api("GET", f"/notifications?broadcast={posted['id']}").json()["results"]
    details = [each["deliveries"][0]["events"][0]["detail"] for each in listed]
    assert details == ["By producer:shop."] * 3
    with later(hours=2):
        hub.drain()
    assert desk.reached(*people)
    assert desk.counts(other) == {"sent": 3}


def test_a_cancel_stops_held_messages_and_withdraws_from_inboxes(desk, hub, monkeypatch):
    monkeypatch.setattr(cancel_deliveries, "CHUNK", 3)
    hub.catalog(both=everywhere("offers", channels=["push", "in_app"]))
    people = [*desk.followers(2), *desk.followers(2, **quiet_now())]
    posted = desk.broadcast("both")
    hub.drain()
    hub.archive()

    def shown():
        return sum(len(hub.bodies({"id": person.external_id})) for person in people)

    assert shown() >= 2
    desk.do(posted, "cancel")
    assert Broadcast.objects.get().has_work
    desk.work()
    assert shown() == 0
    assert desk.standing(people[3])[0] == ("push", *CANCELLED)
    assert desk.counts(posted).keys() == {"sent", "skipped"}
    assert not Broadcast.objects.get().has_work


@pytest.mark.usefixtures("small_chunks")
def test_a_large_broadcast_stops_at_once_and_its_list_is_read_no_further(desk, hub, monkeypatch):
    monkeypatch.setattr(cancel_runs, "BATCH", 1)
    people = desk.followers(9)
    posted = desk.broadcast()
    assert desk.do(posted, "cancel")["counts"]["queued"] == 2
    hub.drain()
    desk.work()
    assert not desk.received()
    assert desk.counts(posted) == {"skipped": 4}
    assert {desk.standing(person)[0][1:] for person in people[:4]} == {CANCELLED}


@pytest.mark.usefixtures("ride")
def test_one_persons_message_is_cancelled_alone(desk, hub):
    one, other = desk.followers(2, phone="+12025550100")
    posted = desk.broadcast("ride", send_at=soon(hours=1))
    hub.api("POST", f"/notifications/{desk.trace(one)['id']}/cancel")
    assert desk.standing(one) == [("push", *CANCELLED), ("sms", *CANCELLED)]
    assert desk.counts(posted) == {"scheduled": 1, "skipped": 2}
    with later(minutes=61):
        hub.drain()
    assert desk.reached(other)


def test_a_filter_reaches_the_people_of_the_broadcasts_that_it_matches(desk, hub):
    people = desk.followers(2)
    first, _, _ = (desk.broadcast(send_at=soon(days=9)) for _ in range(3))
    kept = desk.broadcast("news")
    assert cancel_where(hub, create_key("other", ["send"]), type="comment") == 0
    assert cancel_where(hub, broadcast=first["id"]) == 2
    assert cancel_where(hub, type="comment", channel="email") == 0
    assert cancel_where(hub, type="comment", channel="push") == 4
    assert cancel_where(hub, type="comment") == 0
    hub.drain()
    assert desk.reached(*people)
    assert (desk.counts(first), desk.counts(kept)) == ({"skipped": 2}, {"sent": 2})


@pytest.mark.usefixtures("small_chunks")
def test_a_filter_leaves_the_rest_of_a_long_list_to_the_background(desk, hub, monkeypatch):
    monkeypatch.setattr(cancel_runs, "SKIP_FOR", 0)
    desk.followers(7)
    whole = desk.broadcast(send_at=soon(hours=1))
    desk.work()
    partly_read = desk.broadcast(send_at=soon(hours=1))
    assert cancel_where(hub, type="comment") == 7 + 4
    desk.work()
    assert desk.counts(whole) == desk.counts(partly_read) == {"skipped": 7}
    assert not Chunk.objects.exists()


@pytest.mark.parametrize("more", [{}, {"reason": "send_at"}])
@pytest.mark.usefixtures("thread")
def test_a_filter_for_one_channel_leaves_the_others_that_share_its_chunk(desk, hub, more):
    people = desk.followers(2)
    desk.broadcast("thread", send_at=soon(hours=1))
    assert cancel_where(hub, channel="in_app", **more) == 2
    for minutes in (61, 72):
        with later(minutes=minutes):
            hub.drain()
    assert desk.reached(*people)
    assert desk.standing(people[0])[1] == ("in_app", *CANCELLED)
