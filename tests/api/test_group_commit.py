"""Single calls that run as one group, as the web server runs those that arrive together."""

from contextlib import closing
from functools import partial

import pytest
from django.db import connection, connections
from django.test import Client
from django.test.utils import CaptureQueriesContext

from notifyhub.database import groups
from notifyhub.delivery.intake import accept
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.producers.keys import create_key, revoke_key
from preferences.models import ConsentChange, Recipient

TO = {"to": {"email": "a@example.com"}}


class Group:
    def __init__(self, hub):
        self.answers, self._calls, self._key = {}, [], hub.key

    def post(self, name, key=None, headers=None, **fields):
        body = {"type": "order", "idempotency_key": name, "channels": ["email"]} | fields
        headers = {"Authorization": f"Bearer {key or self._key}"} | (headers or {})
        self._calls.append(partial(self._post, name, body, headers))

    def start(self):
        return groups.run(self._calls)

    def run(self):
        assert sum(map(len, self.start())) == len(self._calls)
        return {name: answer.status_code for name, answer in self.answers.items()}

    def _post(self, name, body, headers):
        client = Client(raise_request_exception=False, headers=headers)
        self.answers[name] = client.post("/api/v1/notifications", body, "application/json")


@pytest.fixture
def group(hub):
    return Group(hub)


def transactions():
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(DISTINCT xmin::text) FROM queue_notification")
        return cursor.fetchone()[0]


def test_calls_of_any_producers_share_one_transaction_and_their_queries(hub):
    users, other, counts = [hub.user() for _ in range(10)], create_key("billing"), []
    hub.post("order", **TO)  # loads the catalog
    for size in (2, 10):
        group = Group(hub)
        for number in range(size):
            group.post(f"{size}-{number}", number % 2 and other, user_id=users[number]["id"])
        with CaptureQueriesContext(connection) as queries:
            assert set(group.run().values()) == {202}
        counts.append(sum("catalog_revision" not in query["sql"] for query in queries))

    assert (transactions(), counts[0]) == (3, counts[1])
    for number, user in enumerate(users):
        answer = group.answers[f"10-{number}"].json()
        stored = Delivery.objects.get(notification=answer["id"])
        assert answer["deliveries"][0]["address"] == stored.address == user["email"]
        assert stored.notification.producer.name == ("billing" if number % 2 else "shop")


def test_each_call_gets_its_own_answer(hub, group):
    first = hub.post("order", idempotency_key="old", data={}, **TO)
    revoke_key(revoked := create_key("shop"))
    group.post("good", **TO)
    group.post("twin", idempotency_key="good", **TO)
    group.post("of another producer", create_key("billing"), idempotency_key="good", **TO)
    group.post("repeat", idempotency_key="old", **TO)
    group.post("reused", idempotency_key="old", data={"other": 1}, **TO)
    group.post("malformed", send_at="soon", **TO)
    group.post("unknown user", user_id="nobody")
    group.post("revoked", revoked, **TO)

    assert group.run() == {
        **dict.fromkeys(["good", "twin", "of another producer", "repeat"], 202),
        "reused": 422,
        "malformed": 400,
        "unknown user": 400,
        "revoked": 401,
    }
    ids = {name: answer.json().get("id") for name, answer in group.answers.items()}
    assert (ids["twin"], ids["repeat"]) == (ids["good"], first["id"])
    replayed = {name for name, answer in group.answers.items() if "Idempotent-Replayed" in answer}
    assert (replayed, Notification.objects.count()) == ({"twin", "repeat"}, 3)


def test_each_call_keeps_its_own_trace(group):
    parents = {name: f"00-{name * 32}-{name * 16}-01" for name in "ab"}
    for name, parent in parents.items():
        group.post(name, headers={"traceparent": parent}, **TO)

    group.run()

    assert dict(Notification.objects.values_list("idempotency_key", "traceparent")) == parents


def test_a_repeat_changes_no_user_and_its_neighbour_does(hub, group):
    opt_out = {"preferences": {"categories": {"offers": {"email": False}}}}
    hub.post("order", hub.user("ana", name="Ana"), idempotency_key="old", data={})
    group.post("old", user_id="ana", user={"name": "Changed"} | opt_out)
    group.post("new", create_key("billing"), user_id="bo", user={"name": "Bo"} | opt_out)

    assert set(group.run().values()) == {202}
    assert set(Recipient.objects.values_list("name", flat=True)) == {"Ana", "Bo"}
    changes = ConsentChange.objects.values_list("recipient__name", "actor")
    assert set(changes) == {("Bo", "producer:billing")}


def test_a_call_that_postgresql_refuses_fails_alone(group):
    for name in ("before", "bad", "after"):
        group.post(name, **TO)
    with connection.cursor() as cursor:
        table = "ALTER TABLE queue_notification"
        cursor.execute(f"{table} ADD CONSTRAINT no_bad CHECK (idempotency_key <> 'bad')")
        try:
            assert group.run() == {"before": 202, "bad": 500, "after": 202}
        finally:
            cursor.execute(f"{table} DROP CONSTRAINT no_bad")

    assert not any("Idempotent-Replayed" in answer for answer in group.answers.values())
    assert Delivery.objects.count() == 2


def test_the_others_are_answered_while_one_call_waits_for_a_lock(hub, group):
    user = hub.user()
    group.post("waits", user_id=user["id"], user={"name": "Ana"})
    group.post("free", **TO)

    with closing(connections.create_connection("default")) as other, other.cursor() as cursor:
        cursor.execute("BEGIN; SELECT FROM preferences_recipient FOR UPDATE")
        ended = group.start()
        assert (next(ended), group.answers["free"].status_code) == ([1], 202)

    assert (list(ended), group.answers["waits"].status_code) == ([[0]], 202)
    assert Recipient.objects.get().name == "Ana"


def test_a_lost_connection_is_a_503_for_each_and_is_not_tried_for_each(group, monkeypatch):
    tries = []

    def disconnect(*arguments):
        tries.append(arguments)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(accept, "earlier_notifications", disconnect)
    for name in "abc":
        group.post(name, **TO)

    assert (set(group.run().values()), len(tries)) == ({503}, 1)
    connection.close()
    assert not Notification.objects.exists()


def test_a_key_that_is_found_only_after_the_insert_undoes_it(hub, monkeypatch):
    """As one that is kept in another table would be."""
    first = hub.post("order", idempotency_key="old", **TO)
    kept = Notification.objects.get()
    Delivery.objects.all().delete()
    Notification.objects.update(key_hash=kept.id)
    monkeypatch.setattr(
        accept, "earlier_notifications", lambda *_: {(kept.producer_id, kept.key_hash): kept}
    )

    assert hub.post("order", idempotency_key="old", **TO)["id"] == first["id"]
    assert (Notification.objects.count(), Delivery.objects.count()) == (1, 0)
