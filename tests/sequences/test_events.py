"""Posting events, and who may see and start what."""

from datetime import timedelta

import pytest
from django.utils import timezone

from notifyhub.catalog.models import Entry, Revision, SequenceVersion
from notifyhub.core.ids import new_id
from notifyhub.monitoring import waiting
from notifyhub.monitoring.config import Config
from notifyhub.monitoring.findings import findings
from notifyhub.producers.keys import create_key
from notifyhub.sequences.models import ProductEvent, SequenceRun
from tests.support.dumps import database_url, postgres_tool


def refusal(response):
    return response.status_code, response.json()["code"], list(response.json()["errors"])


def test_an_event_is_stored_for_goals_and_sends_nothing(shop):
    answer = shop.event("Order Completed", data={"total": 12.5}, ago="1h")
    shop.after("1d")

    event = ProductEvent.objects.with_data().get(name="Order Completed")
    assert (answer, event.data["total"]) == ({"id": str(event.id)}, 12.5)
    assert event.received_at - event.occurred_at == timedelta(hours=1)
    assert (event.recipient.external_id, shop.made(), shop.runs()) == (shop.user["id"], [], [])


def test_a_repeat_does_nothing_even_days_after_its_run_has_ended(shop):
    first = shop.leave(idempotency_key="k")
    shop.buy()
    shop.after("6d")
    again = shop.post("cart_left", idempotency_key=None, ago="1s")
    assert refusal(again) == (400, "invalid", ["idempotency_key"])

    body = shop.body("cart_left", idempotency_key=None)
    again = shop.hub.api("POST", "/events", body, **{"Idempotency-Key": "k"})

    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (202, first, "true")
    assert shop.statuses() == ["stopped"]


def test_a_key_is_its_producers_and_for_one_event(shop):
    shop.hub.tenant("acme")
    shop.hub.post("order", shop.user, idempotency_key="k")
    first = shop.leave(idempotency_key="k")

    for name, more in [
        ("bought", {}),
        ("cart_left", {"cart": 8}),
        ("cart_left", {"user": shop.hub.user()}),
        ("cart_left", {"tenant": "acme"}),
    ]:
        reused = shop.post(name, idempotency_key="k", **more)
        assert refusal(reused) == (422, "idempotency_key_reused", ["idempotency_key"])
    assert shop.leave(idempotency_key="k", key=create_key("ads", ["send"])) != first


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"user_id": "nobody"}, "unknown_user"),
        ({"tenant": "nowhere"}, "unknown_tenant"),
        ({"name": "x" * 101}, "invalid"),
        ({"name": "a\nb"}, "invalid"),
        ({"name": 7}, "invalid"),
        ({"user_id": None}, "invalid"),
        ({"data": []}, "invalid"),
        ({"data": {"text": "x" * 70_000}}, "invalid"),
        ({"occurred_at": "2027-01-01T00:00:00"}, "invalid"),
        ({"send_at": "2027-01-01T00:00:00Z"}, "invalid"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(shop, fields, code):
    response = shop.hub.api("POST", "/events", shop.body("cart_left") | fields)

    assert refusal(response) == (400, code, list(fields))
    assert (ProductEvent.objects.count(), SequenceRun.objects.count()) == (0, 0)


def test_each_item_of_a_batch_has_its_own_result(shop):
    good = shop.body("cart_left")
    results = shop.batch(
        good, {}, good | {"user_id": 0, "idempotency_key": 0}, good, good | {"name": "x"}
    )

    assert [result["status"] for result in results] == [202, 400, 400, 202, 422]
    assert results[3] == results[0] | {"replayed": True}
    assert (ProductEvent.objects.count(), shop.batch()) == (1, [])
    too_many = shop.hub.api("POST", "/events/batch", {"events": [good] * 1001})
    assert refusal(too_many) == (400, "invalid", ["events"])


def test_data_that_a_later_step_would_refuse_is_refused_now(shop):
    shop.types(schema={"required": ["total"]})
    shop.sequence({"send": "order"}, {"wait": "1d"}, {"send": "second"})
    response = shop.post("cart_left")

    assert refusal(response) == (400, "invalid", ["data.total"])
    assert "for second, in the sequence cart" in response.json()["detail"]
    assert (ProductEvent.objects.count(), shop.runs()) == (0, [])


def test_a_key_that_cannot_be_rendered_is_refused_but_its_stop_is_not(shop):
    shop.sequence(key="{{ 100 | divided_by: data.cart }}")
    assert refusal(shop.post("cart_left", 0)) == (400, "invalid", ["data"])
    shop.leave(5)
    shop.buy(0)
    assert shop.statuses() == ["stopped"]


def test_a_stop_is_kept_even_if_a_sequence_that_it_starts_refuses_it(shop):
    shop.leave()
    shop.types(schema={"required": ["total"]})
    shop.sequence(name="review", start_on="bought", stop_on=[])
    [result] = shop.batch(shop.body("bought"))

    [refused], [cart, review] = result["not_started"], shop.runs()
    assert (refused["sequence"], refused["code"]) == ("review", "invalid")
    assert (cart["reason"], review["reason"]) == ("event", "refused")
    assert review["detail"] == refused["detail"]
    assert refused["detail"].startswith("data.total: is required")


def test_an_event_older_than_start_within_is_kept_and_starts_no_run(shop):
    shop.sequence(start_within="2d")

    [refused] = shop.leave(1, ago="49h")["not_started"]
    assert (refused["sequence"], refused["code"]) == ("cart", "too_late")
    assert (shop.runs(), ProductEvent.objects.count()) == ([], 1)
    assert "not_started" not in shop.leave(2, ago="47h")
    assert shop.statuses() == ["waiting"]


def test_a_keys_types_bind_the_sequences_that_it_starts_and_sees(shop):
    narrow = create_key("shop", ["send"], types=["first"])
    assert refusal(shop.post("cart_left", key=narrow)) == (403, "type_not_allowed", ["name"])
    shop.leave(1, key=create_key("shop", ["send"], types=["first", "second"]))
    shop.sequence({"send": "first"}, name="short")

    [refused] = shop.leave(2, key=narrow)["not_started"]

    assert (refused["sequence"], refused["code"]) == ("cart", "type_not_allowed")
    cart, short = shop.runs()
    assert shop.hub.api("GET", "/sequence-runs", key=narrow).json()["results"] == [short]
    assert shop.hub.api("GET", "/sequences/cart", key=narrow).status_code == 404
    assert shop.hub.api("POST", f"/sequence-runs/{cart['id']}/stop", key=narrow).status_code == 404


def test_runs_are_listed_by_filter_and_page_for_their_producer(shop):
    shop.hub.tenant("acme")
    shop.leave(1), shop.leave(2, tenant="acme"), shop.leave(3), shop.buy(3)

    def keys(query, key=None):
        page = shop.hub.api("GET", f"/sequence-runs?{query}", key=key).json()
        more = keys(page["next"].partition("?")[2]) if page["next"] else ""
        return "".join(run["key"] for run in page["results"]) + more

    queries = ("limit=2", "status=waiting", "tenant=acme", "sequence=other", "user_id=nobody")
    assert [keys(query) for query in queries] == ["321", "21", "2", "", ""]
    assert [keys("", create_key("ads", [scope])) for scope in ("send", "read")] == ["", "321"]
    for path in ("/sequences/other", "/sequences/cart?version=9", "/sequences/%00"):
        assert shop.hub.api("GET", path).status_code == 404


def test_an_event_sees_a_sequence_that_another_process_has_just_applied(shop):
    shop.leave()
    definition = {"start_on": "joined", "steps": [{"send": "first"}]}
    Entry.objects.create(section="sequence", key="welcome", definition=definition)
    SequenceVersion.objects.create(sequence="welcome", number=1, definition=definition)
    Revision.objects.update(token=new_id())
    shop.event("joined")

    assert [run["sequence"] for run in shop.runs()] == ["cart", "welcome"]


def test_sensitive_fields_reach_the_message_and_are_never_in_the_clear_before(shop):
    shop.types(sensitive=["text"])
    secret = {"text": "quokka"}
    shop.leave(data=secret), shop.leave(data=secret), shop.buy(8, data=secret)

    assert b"quokka" not in postgres_tool("pg_dump", database_url())
    assert "quokka" not in shop.hub.api("GET", f"/users/{shop.user['id']}/export").text
    shop.after("1h")
    assert [message.body for message in shop.hub.sandbox.messages()] == ["quokka"]
    shop.buy()
    assert list(SequenceRun.objects.values_list("secrets", "next_start")) == [("", None)]


@pytest.mark.parametrize(("kept", "made"), [(True, ["first"]), (False, [])])
def test_a_runs_secrets_need_the_key_that_encrypted_them(shop, settings, kept, made):
    shop.types(sensitive=["text"])
    shop.leave()
    settings.SECRET_KEY_FALLBACKS = [settings.SECRET_KEY] * kept
    settings.SECRET_KEY = "another-" * 8
    shop.after("1h", drain=False)

    assert (shop.made(), shop.run()["reason"]) == (made, None if kept else "refused")


def test_overdue_runs_are_counted_and_raise_an_alert_unless_paused(shop):
    def alerts():
        return [each.subject for each in findings(Config(), timezone.now()) if each.subject]

    shop.leave(1), shop.leave(2)
    assert waiting.read(timezone.now()) == []
    shop.clock.shift(timedelta(hours=2))

    [wait] = waiting.read(timezone.now())
    assert (wait.cause, wait.subject, wait.count) == ("sequence", "cart", 2)
    assert alerts() == ["background sequence"]
    shop.hub.api("POST", "/sequences/cart/pause")
    assert alerts() == []
