"""What is kept of a broadcast, and who is told of it."""

import gzip
import json
from urllib.parse import quote
from uuid import UUID

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.callbacks.models import OutboxEntry
from notifyhub.campaigns import counts
from notifyhub.delivery.history.loading import load_one
from notifyhub.delivery.history.lookups import content_of
from notifyhub.delivery.intake import resend
from notifyhub.delivery.models import Broadcast, Run, Total
from notifyhub.privacy import retention
from notifyhub.warehouse import restoring
from tests.broadcasts.desk import later, push, soon
from tests.callbacks.conftest import endpoint, endpoints  # noqa: F401


@pytest.mark.parametrize("fields", [{}, {"collapse_key": "needs rows"}])
def test_webhooks_and_the_warehouse_name_the_broadcast(desk, hub, endpoint, tmp_path, fields):  # noqa: F811
    hub.api("POST", "/webhooks", {"url": endpoint.url, "events": ["delivery.sent"]})
    desk.followers(1)
    posted = desk.broadcast(occurred_at="2020-01-01T00:00:00Z", **fields)
    hub.drain()
    assert OutboxEntry.objects.get().data["broadcast_id"] == posted["id"]
    call_command("export", tmp_path / "log")
    [file] = (tmp_path / "log").glob("events-*")
    [line] = map(json.loads, gzip.decompress(file.read_bytes()).splitlines())
    said = [line[name] for name in ("broadcast_id", "campaign_id", "priority", "producer")]
    assert said == [posted["id"], None, "high", "shop"]
    assert line["occurred_at"].startswith("2020-01-01")


@pytest.mark.parametrize("is_folded", [False, True])
def test_the_list_of_notifications_pages_through_many_broadcasts(desk, hub, is_folded):
    [person] = desk.followers(1)
    posted = [desk.broadcast()["id"] for _ in range(5)]
    desk.do({"id": posted[0]}, "cancel")
    hub.drain()
    if is_folded:
        counts.fold()

    def listed(query):
        page = hub.api("GET", f"/notifications?limit=2&{query}").json()
        rest = listed(page["next"].partition("?")[2]) if page["next"] else []
        return [each["broadcast"] for each in page["results"]] + rest

    assert listed("") == listed(f"user_id={person.external_id}") == posted[::-1]
    assert (listed("status=skipped"), listed("status=sent")) == (posted[:1], posted[:0:-1])
    assert listed(f"broadcast={posted[2]}") == [posted[2]]


def test_an_export_has_what_a_person_was_sent_and_what_they_caused(desk, hub):
    author, reader = desk.followers(2)
    posted = desk.broadcast(actor=author.external_id, data={"text": f"Ask {author.email}"})
    of_author, of_reader = (
        hub.api("GET", f"/users/{person.external_id}/export").json() for person in (author, reader)
    )
    assert [(each["id"], each["type"]) for each in of_author["broadcasts"]] == [
        (posted["id"], "comment")
    ]
    assert of_author["mentions"] == [{"in": "broadcast", "where": posted["id"]}]
    assert (of_author["notifications"], of_reader["broadcasts"]) == ([], [])
    assert [each["type"] for each in of_reader["notifications"]] == ["comment"]


def test_erased_people_are_not_sent_to_or_named_and_a_late_repeat_sends_nothing(desk, hub):
    author, erased, reader = desk.people(3)
    request = {
        "idempotency_key": f"by {author.email}",
        "user_ids": [erased.external_id, reader.external_id],
        "actor": author.external_id,
        "data": {"text": f"Ask {author.email}"},
    }
    posted = desk.broadcast(**request)
    for person in (author, erased):
        assert hub.api("DELETE", f"/users/{person.external_id}").status_code == 204
    repeat = desk.broadcast(**request)
    hub.drain()
    assert desk.reached(reader)
    assert hub.sandbox.messages()[0].body == "Ask [erased]"
    assert (repeat["id"], repeat["actor"]) == (posted["id"], None)
    assert repeat["idempotency_key"] == "by [erased]"


@pytest.mark.parametrize("user_id", ['say "hi" 77', "back\\slash-7", "Émile-İ-77", "50%_off-7"])
def test_a_mention_is_erased_however_json_spells_it(desk, hub, user_id):
    desk.followers(1)
    hub.api("PUT", f"/users/{quote(user_id)}", {})
    desk.broadcast(data={"text": f"Ask {user_id}"})
    assert hub.api("DELETE", f"/users/{quote(user_id)}").status_code == 204
    assert Run.objects.get().data == {"text": "Ask [erased]"}


def test_an_erasure_locks_no_broadcast_that_only_resembles_the_person(desk, hub):
    desk.followers(1)
    hub.api("PUT", "/users/7", {"name": "Roadmap", "email": "ada@example.com"})
    desk.broadcast(data={"text": "Roadmap", "doc_id": 7})
    with CaptureQueriesContext(connection) as queries:
        assert hub.api("DELETE", "/users/7").status_code == 204
    locks = ('FOR UPDATE OF "delivery_run"', 'FOR UPDATE OF "delivery_broadcast"')
    assert not [each for each in queries if each["sql"].endswith(locks)]


def retain(days):
    with later(days=days):
        assert not retention.apply(timezone.now())


@pytest.mark.parametrize("fields", [{}, {"collapse_key": "needs rows"}])
def test_its_data_goes_with_content_and_the_rest_with_the_log(desk, hub, fields):
    [person] = desk.followers(1)
    posted = desk.broadcast(**fields)
    hub.drain()
    counts.fold()
    id = UUID(desk.trace(person)["id"])

    def content():
        [delivery] = load_one(id).deliveries.all()
        return content_of(delivery)

    retain(29)
    assert content().fields["body"] == "hi"
    retain(31)
    assert (Run.objects.get().data, content()) == ({}, None)
    assert resend.refusal_reason(load_one(id)) == "Its data is no longer kept."
    retain(89)
    assert desk.counts(posted) == {"sent": 1}
    retain(92)
    assert not any(model.objects.exists() for model in (Broadcast, Run, Total))


def test_a_broadcast_that_still_waits_or_has_dead_letters_is_kept(desk, hub):
    hub.catalog(once=push("orders", retry={"attempts": 1}))
    desk.followers(1)
    hub.sandbox.fail("apns", status=503)
    desk.broadcast("once", data={"text": "dead"})
    desk.broadcast(send_at=soon(days=100), data={"text": "later"})
    hub.drain()
    retain(99)
    hub.api("POST", "/dead-letters/replay", {"filter": {}})
    with later(days=101):
        hub.drain()
    assert sorted(message.body for message in hub.sandbox.messages()) == ["dead", "later"]


@pytest.mark.parametrize("type", ["comment", "ride"])
@pytest.mark.usefixtures("small_chunks", "ride")
def test_after_a_restore_all_who_were_due_wait_for_a_person(desk, type):
    desk.followers(7)
    due, tomorrow = desk.broadcast(type), desk.broadcast(type, send_at=soon(days=1))
    restoring.reconcile(timezone.now())
    desk.work()
    assert not desk.received()
    assert (desk.counts(due)["dead"], desk.counts(tomorrow)) == (7, {"scheduled": 7})
