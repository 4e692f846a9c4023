"""The list of notifications, wherever each is stored."""

from urllib.parse import urlencode

import pytest
from django.db import connection
from django.utils import timezone

from notifyhub.delivery.models import Chunk, Notification
from notifyhub.producers.keys import create_key
from tests.campaigns.desk import Desk, quiet_now
from tests.support.places import move


def listed(hub, key=None, **query):
    """Every page, two at a time."""
    found, path = [], f"/notifications?{urlencode({'limit': 2} | query)}"
    while path:
        page = hub.api("GET", path, key=key).json()
        found += page["results"]
        path = page["next"] and page["next"].partition("/api/v1")[2]
    return found


def ids(hub, **query):
    return [each["id"] for each in listed(hub, **query)]


@pytest.mark.parametrize("place", ["log", "legacy"])
def test_every_answer_is_the_same_after_a_message_leaves_the_queue(hub, place):
    ada, ben = hub.user("ada"), hub.user("ben", devices=[])
    first = hub.post("order", ada, "push", idempotency_key="first")
    since = timezone.now().isoformat()
    posted = [first, hub.post("alert", ben, "push"), hub.post("order", ada, "push")]
    hub.drain()
    queries = [
        *({}, {"user_id": "ada"}, {"user_id": "nobody"}, {"type": "alert"}, {"since": since}),
        *({"idempotency_key": "first"}, {"status": "sent"}, {"status": "skipped"}),
        {"status": "queued"},
    ]

    def answers():
        repeat = hub.post("order", ada, "push", idempotency_key="first")
        return [listed(hub, **query) for query in queries], hub.deliveries(first), repeat

    before = answers()
    move(hub, place)

    assert not Notification.objects.exists()
    assert answers() == before
    assert [len(each) for each in before[0]] == [3, 2, 0, 1, 2, 1, 2, 1, 0]
    assert ids(hub) == [each["id"] for each in reversed(posted)]


def test_campaigns_are_listed_from_compact_records_rows_and_chunks(hub):
    desk = Desk(hub)
    people = [*desk.people(2), *desk.people(1, **quiet_now())]
    older = hub.post("order", {"id": people[0].external_id}, "push")
    done = desk.launch()
    desk.work()
    pending = desk.launch(type="letter")
    desk.release()
    newer = hub.post("order", {"id": people[0].external_id}, "push")
    hub.archive()
    assert Chunk.objects.exists()

    everything = listed(hub)
    names = [person.external_id for person in reversed(people)]
    assert [(each["campaign"], each["user_id"]) for each in everything] == [
        (None, names[-1]),
        *((campaign["id"], name) for campaign in (pending, done) for name in names),
        (None, names[-1]),
    ]
    for each in everything:
        assert hub.api("GET", f"/notifications/{each['id']}").json() == each
    shown = [each["id"] for each in everything]
    assert ids(hub, campaign=pending["id"]) == ids(hub, type="letter") == shown[1:4]
    assert ids(hub, campaign=done["id"]) == shown[4:7]
    assert ids(hub, user_id=names[-1]) == [newer["id"], shown[3], shown[6], older["id"]]
    assert ids(hub, user_id=names[-1], status="sent", type="news") == [shown[6]]
    assert ids(hub, status="queued") == shown[:4]
    assert ids(hub, status="scheduled") == [shown[4]]
    assert ids(hub, status="sent") == shown[5:]
    assert ids(hub, since=everything[1]["created_at"]) == shown[:4]

    stranger = create_key("other", ["send"])
    assert listed(hub, key=stranger) == []
    for id in (shown[1], shown[6]):
        assert hub.api("GET", f"/notifications/{id}", key=stranger).status_code == 404


def test_people_in_chunks_are_found_however_far_apart_their_ids_are(hub):
    desk, people = Desk(hub), []
    for _ in range(3):
        people += desk.people(2)
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT setval('preferences_recipient_id_seq', %s)", [people[-1].pk + 19_998]
            )
    campaign = desk.launch()
    desk.release()

    found = [each["user_id"] for each in listed(hub, campaign=campaign["id"])]
    assert found == [person.external_id for person in reversed(people)]
