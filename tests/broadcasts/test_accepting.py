from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from notifyhub.broadcasts import accept, expansion
from notifyhub.core.ids import new_id
from notifyhub.delivery.intake import overload
from notifyhub.delivery.intake.submissions import Submission
from notifyhub.delivery.models import Broadcast, Chunk, Notification, Run, Tally
from notifyhub.producers.keys import create_key
from notifyhub.producers.models import Producer
from tests.campaigns.desk import errors
from tests.support.hub import everywhere


def test_a_broadcast_reaches_its_list_without_the_actor_and_makes_no_rows(desk, hub):
    author, *others = desk.followers(4)
    desk.followers(1, "doc:8")
    hub.tenant("acme")
    posted = desk.broadcast(actor=author.external_id, tenant="acme", idempotency_key="c1")
    assert {name: posted[name] for name in ("type", "idempotency_key", "list", "actor")} == {
        "type": "comment",
        "idempotency_key": "c1",
        "list": "doc:7",
        "actor": author.external_id,
    }
    assert (posted["status"], posted["people"], posted["tenant"]) == ("running", 3, "acme")
    assert desk.counts(posted) == {"queued": 3}

    hub.drain()
    assert desk.reached(*others)
    assert (desk.get(posted)["status"], desk.counts(posted)) == ("finished", {"sent": 3})
    assert not Notification.objects.exists()
    trace = desk.trace(others[0])
    assert (trace["broadcast"], trace["campaign"], trace["tenant"]) == (posted["id"], None, "acme")
    assert trace["data"] == {"text": "hi"}


def test_user_ids_reach_each_person_once(desk, hub):
    author, one, other, _ = desk.people(4)
    named = [each.external_id for each in (other, one, author, other)]
    posted = desk.broadcast(user_ids=named, actor=author.external_id)
    hub.drain()
    assert desk.reached(one, other)
    assert (posted["list"], posted["people"]) == (None, 2)


def test_a_list_with_only_the_actor_is_finished_at_once(desk):
    [author] = desk.followers(1)
    posted = desk.broadcast(actor=author.external_id)
    assert (posted["status"], posted["people"], desk.counts(posted)) == ("finished", 0, {})


def test_a_repeat_sends_nothing_more_whatever_has_changed(desk, hub):
    people = desk.followers(2)
    first = desk.broadcast(idempotency_key="once")
    hub.drain()
    desk.followers(1)
    for change in (lambda: None, lambda: hub.api("DELETE", "/lists/doc:7")):
        change()
        body = {"type": "comment", "list": "doc:7", "data": {"text": "hi"}}
        repeat = hub.api("POST", "/broadcasts", body, **{"Idempotency-Key": "once"})
        assert (repeat.status_code, repeat.headers["Idempotent-Replayed"]) == (202, "true")
        assert (repeat.json()["id"], repeat.json()["counts"]["sent"]) == (first["id"], 2)
    desk.work()
    assert desk.reached(*people)


def test_a_key_is_refused_for_anything_else_but_only_of_its_own_producer(desk, hub):
    one, other = (person.external_id for person in desk.followers(2))
    hub.tenant("acme")
    first = {"idempotency_key": "k", "user_ids": [one, other]}
    posted = desk.broadcast(**first)
    assert desk.broadcast(**first | {"user_ids": [other, one]})["id"] == posted["id"]
    changes = {"type": "news", "user_ids": [one], "data": {}, "actor": one, "tenant": "acme"}
    for name, value in changes.items():
        assert list(errors(desk.post(**first | {name: value}), 422)) == ["idempotency_key"]
    assert desk.post(idempotency_key="k").json()["code"] == "idempotency_key_reused"
    assert desk.broadcast(**first, key=create_key("other", ["send"]))["id"] != posted["id"]


def test_two_calls_at_once_with_one_key_store_one_broadcast(desk, monkeypatch):
    people, both_read, read = desk.followers(3), Barrier(2), expansion.read

    def read_together(broadcast):
        both_read.wait(10)
        return read(broadcast)

    def post(_):
        message = Submission(type="comment", idempotency_key="k", data={"text": "hi"})
        try:
            return accept.accept(producer, accept.BroadcastSubmission(message, "doc:7"))
        finally:
            connection.close()

    producer = Producer.objects.get(name="shop")
    monkeypatch.setattr(expansion, "read", read_together)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(post, range(2)))
    assert sorted(result.replayed for result in results) == [False, True]
    desk.work()
    assert desk.reached(*people)
    assert Run.objects.count() == 1


def test_bad_input_gets_a_clear_error_and_stores_nothing(desk, hub):
    [known] = (person.external_id for person in desk.followers(1))
    schema = {"type": "object", "required": ["text"]}
    hub.catalog(code=everywhere("orders", sensitive=["pin"], schema=schema))
    now = timezone.now()
    soon, sooner, far = ((now + timedelta(days=days)).isoformat() for days in (2, 1, 400))
    for fields, code, field in [
        ({"type": "nothing"}, "unknown_type", "type"),
        ({"idempotency_key": None}, "invalid", "idempotency_key"),
        ({"list": None}, "invalid", "list"),
        ({"list": "doc:7", "user_ids": [known]}, "invalid", "list"),
        ({"list": "doc:8"}, "unknown_list", "list"),
        ({"list": "a\nb"}, "invalid", "list"),
        ({"list": "x" * 101}, "invalid", "list"),
        ({"user_ids": []}, "invalid", "user_ids"),
        ({"user_ids": known}, "invalid", "user_ids"),
        ({"user_ids": [known] * (accept.MOST_USER_IDS + 1)}, "invalid", "user_ids"),
        ({"user_ids": [known, "nobody"]}, "unknown_user", "user_ids.1"),
        ({"actor": "nobody"}, "unknown_user", "actor"),
        ({"tenant": "nobody"}, "unknown_tenant", "tenant"),
        ({"user_id": known}, "invalid", "user_id"),
        ({"send_at": far}, "invalid", "send_at"),
        ({"send_at": soon, "expires_at": sooner}, "invalid", "expires_at"),
        ({"type": "code", "data": {}}, "invalid", "data.text"),
        ({"type": "code", "data": {"text": "hi", "pin": "1234"}}, "invalid", "data.pin"),
    ]:
        response = desk.post(**fields)
        assert (list(errors(response)), response.json()["code"]) == ([field], code), fields
    assert not any(model.objects.exists() for model in (Broadcast, Run, Chunk, Tally))


def test_a_key_is_bound_by_its_types_and_sees_only_its_producers_broadcasts(desk, hub):
    desk.followers(1)
    narrow = create_key("shop", ["send"], types=["news"])
    assert desk.post("comment", key=narrow).json()["code"] == "type_not_allowed"
    assert desk.post("news", key=narrow).status_code == 202
    path = f"/broadcasts/{desk.broadcast()['id']}"

    def answers(key):
        calls = (("GET", path), ("POST", f"{path}/cancel"))
        return [hub.api(*call, key=key).status_code for call in calls]

    assert answers(narrow) == answers(create_key("other", ["send"])) == [404, 404]
    assert answers(create_key("other", ["send", "read"])) == [200, 404]
    assert answers(create_key("other", ["operate"])) == [200, 200]
    assert hub.api("GET", f"/broadcasts/{new_id()}").status_code == 404


@pytest.fixture
def overloaded(desk, monkeypatch):
    return lambda: monkeypatch.setattr(overload, "_refused", {Producer.objects.get().pk})


def test_an_overload_turns_away_only_new_bulk_broadcasts(desk, overloaded):
    desk.followers(1)
    desk.broadcast("news", idempotency_key="before")
    overloaded()
    refused = desk.post("news")
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "10")
    assert desk.post("news", idempotency_key="before").status_code == 202
    assert desk.post("comment").status_code == 202
