"""Finding a broadcast, and its people's notifications, by what the producer knows of it."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from notifyhub.delivery.history import search
from notifyhub.delivery.models import SearchTerm
from notifyhub.privacy import retention
from tests.broadcasts.desk import later, push, soon


@pytest.fixture
def order(hub):
    hub.catalog(order=push("orders", searchable=["order_id", "buyer"]))


def found(text):
    return [str(id) for id in search.search(text)]


@pytest.mark.parametrize("is_sent", [False, True])
def test_its_id_key_and_searchable_fields_find_its_notifications(desk, hub, order, is_sent):
    people = desk.followers(2)
    desk.broadcast("order", data={"text": "other", "order_id": "AB-1"})
    data = {"text": "hi", "order_id": "AB-5502"}
    posted = desk.broadcast("order", idempotency_key="shipped-9", data=data)
    if is_sent:
        hub.drain()
        hub.archive()
    theirs = [desk.trace(person)["id"] for person in reversed(people)]

    for text in (posted["id"], "shipped-9", "ab 5502", "Your order AB-5502 has shipped"):
        assert found(text) == theirs
    assert search.identified("shipped-9") == []
    call_command("trace", "shipped-9", stdout=(output := StringIO()))
    assert all(id in output.getvalue() for id in theirs)


def test_the_list_of_notifications_takes_a_broadcasts_key(desk, hub):
    people = desk.followers(3)
    desk.broadcast()
    posted = desk.broadcast(idempotency_key="comment-81")

    def listed(query):
        page = hub.api("GET", f"/notifications?limit=2&{query}").json()
        rest = listed(page["next"].partition("?")[2]) if page["next"] else []
        return [(each["broadcast"], each["user_id"]) for each in page["results"]] + rest

    everyone = [(posted["id"], person.external_id) for person in reversed(people)]
    assert listed("idempotency_key=comment-81") == everyone
    assert listed(f"idempotency_key=comment-81&user_id={people[0].external_id}") == everyone[-1:]
    assert listed("idempotency_key=comment-81&type=news") == []


def test_searchable_values_last_as_long_as_the_data(desk, hub, order):
    desk.followers(1)
    desk.broadcast("order", data={"text": "now", "order_id": "AB-1"})
    desk.broadcast("order", data={"text": "later", "order_id": "AB-2"}, send_at=soon(days=100))
    hub.drain()
    for days, kept in ((29, 1), (31, 0), (60, 0)):
        with later(days=days):
            retention.apply(timezone.now())
        assert (len(found("AB-1")), len(found("AB-2"))) == (kept, 1)


def test_an_erasure_takes_the_searchable_values_of_data_that_names_the_person(desk, hub, order):
    buyer, _ = desk.followers(2)
    desk.broadcast("order", data={"text": "hi", "buyer": buyer.email})
    desk.broadcast("order", data={"text": "hi", "order_id": "AB-1"})
    assert SearchTerm.objects.count() == 2
    hub.api("DELETE", f"/users/{buyer.external_id}")
    assert (SearchTerm.objects.count(), found(buyer.email)) == (1, [])
