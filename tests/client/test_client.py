"""The client against the real API, through a link that fails when it is told to."""

import pickle
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import httpx
import pytest
import time_machine
from django.core.wsgi import get_wsgi_application

from notifyhub.client import BadWebhook, Client, Refused, Unavailable, api, verify_webhook
from notifyhub.delivery.intake import overload
from notifyhub.delivery.models import Attachment, Notification
from notifyhub.producers.models import Producer
from tests.callbacks.conftest import endpoint, endpoints  # noqa: F401
from tests.callbacks.endpoints import skip_some, subscribe
from tests.support.processes import bare_env

TO = {"email": "ada@example.com"}


class Link(httpx.WSGITransport):
    """Each request meets the next fault: an answer in the API's place, or one that is lost."""

    def __init__(self):
        super().__init__(get_wsgi_application())
        self.faults, self.bodies, self.waits = [], [], []

    def handle_request(self, request):
        self.bodies.append(request.read())
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, httpx.Response):
            return fault
        response = super().handle_request(request)
        if fault:
            raise fault
        return response


@pytest.fixture
def link(monkeypatch):
    link = Link()
    link.on_wait = lambda: None

    def sleep(seconds):
        link.waits.append(seconds)
        link.on_wait()

    clock = SimpleNamespace(sleep=sleep, monotonic=lambda: time.monotonic() + sum(link.waits))
    monkeypatch.setattr("notifyhub.client.transport.time", clock)
    return link


@pytest.fixture
def producer(hub, link):
    with Client("http://testserver/", hub.key, transport=link) as client:
        yield client


def item(key, type="order", **more):
    return {"type": type, "idempotency_key": key, "to": TO} | more


def test_it_imports_nothing_of_the_server():
    code = "import sys, notifyhub.client; print(*{name.split('.')[0] for name in sys.modules})"

    loaded = subprocess.check_output([sys.executable, "-c", code], env=bare_env(), text=True)

    assert "httpx" in loaded.split()
    assert not {"django", "celery", "pydantic", "preferences"} & set(loaded.split())


@pytest.mark.parametrize("user_id", [42, "a/b?c#d %41", ".."])
def test_a_user_is_stored_written_to_and_the_message_cancelled(producer, user_id):
    assert producer.put_user(user_id, **TO)["id"] == str(user_id)
    later = datetime.now(UTC) + timedelta(hours=1)
    file = {"filename": "a.pdf", "content_type": "application/pdf", "content": b"\0\xff"}

    sent = producer.send(
        "order", user_id, idempotency_key="k", data={"total": Decimal("1.10")},
        channels=["email"], send_at=later, attachments=[file],
    )  # fmt: skip

    assert datetime.fromisoformat(sent["deliveries"][0]["due_at"]) == later
    assert producer.get(sent["id"])["data"] == {"total": "1.10"}
    assert bytes(Attachment.objects.get().content) == b"\0\xff"
    assert producer.cancel(sent["id"])["deliveries"][0]["reason"] == "cancelled"
    assert producer.user_token(user_id)["token"]


def test_a_lost_answer_and_a_proxys_errors_end_in_one_notification(producer, link):
    busy = httpx.Response(503, headers={"Retry-After": "7"})
    link.faults = [httpx.ReadTimeout("lost"), httpx.Response(502, text="<html>"), busy]

    sent = producer.send("order", idempotency_key="k", to=TO)

    assert str(Notification.objects.get().id) == sent["id"]
    assert (len(link.bodies), len(set(link.bodies))) == (4, 1)
    assert link.waits[0] <= 0.5 <= link.waits[1] < 7 < link.waits[2]


def test_a_refusal_is_not_retried(producer, link):
    with pytest.raises(Refused, match="400 unknown_user") as raised:
        producer.send("order", "nobody", idempotency_key="k")

    assert list(pickle.loads(pickle.dumps(raised.value)).errors) == ["user_id"]
    assert link.waits == []


@pytest.mark.parametrize(("retry_after", "attempts"), [("", 5), ("12", 3), ("3600", 1)])
def test_it_gives_up_when_its_retries_or_its_time_are_spent(producer, link, retry_after, attempts):
    link.faults = [httpx.Response(429, headers={"Retry-After": retry_after}) for _ in range(9)]

    with pytest.raises(Unavailable) as raised:
        producer.send("order", idempotency_key="k", to=TO)

    assert (len(link.bodies), raised.value.retry_after) == (attempts, int(retry_after or 0))


def test_a_server_that_never_answers_times_out(endpoint):  # noqa: F811
    endpoint.open.clear()

    with (
        Client(endpoint.url, "key", timeout=0.05, retries=0) as client,
        pytest.raises(Unavailable, match="Timeout"),
    ):
        client.send("order", 1, idempotency_key="k")


def test_a_batch_is_split_and_only_what_was_turned_away_is_sent_again(producer, link, monkeypatch):
    monkeypatch.setattr(api, "MOST_ITEMS", 3)
    monkeypatch.setattr(overload, "_refused", set(Producer.objects.values_list("id", flat=True)))
    link.on_wait = overload.measure
    items = [item("a"), item("b", "offer"), item("c", "nothing"), item("a")]

    results = producer.send_batch(iter(items))

    assert [body.count(b"idempotency_key") for body in link.bodies] == [3, 1, 1]
    assert link.waits[0] > 10
    assert [bool(result.id) for result in results] == [True, True, False, True]
    assert results[2].error.code == "unknown_type"
    assert (results[3].id, results[3].replayed) == (results[0].id, True)


def test_a_batch_is_split_by_size_and_an_outage_keeps_the_results_so_far(
    producer, link, monkeypatch
):
    monkeypatch.setattr(api, "MOST_BYTES", 1000)
    link.faults = [None, *(httpx.Response(503) for _ in range(5))]

    results = producer.put_users({"id": n, "attributes": {"a": "x" * 600}} for n in range(3))

    assert [result.id for result in results] == ["0", None, None]
    assert all(isinstance(result.error, Unavailable) for result in results[1:])
    assert len(link.bodies) == 6


def test_a_time_with_no_zone_stops_a_batch_before_it_starts(producer, link):
    naive = datetime.now(UTC).replace(tzinfo=None)

    with pytest.raises(ValueError, match="time zone"):
        producer.send_batch([item("a"), item("b", send_at=naive)])

    assert link.bodies == []


def test_only_a_fresh_unaltered_webhook_is_believed(hub, endpoint):  # noqa: F811
    secret = subscribe(hub, endpoint.url)["secret"]
    skip_some(hub)
    endpoint.hear()
    [(headers, body)] = endpoint.requests

    assert verify_webhook(secret, body, headers)["type"] == "delivery.skipped"
    garbled = [{"webhook-signature": "nonsense"}, {"webhook-signature": "v1,a"}]
    garbled += [{"webhook-timestamp": "1e99"}, {"webhook-id": "other"}]
    for changes in garbled:
        with pytest.raises(BadWebhook):
            verify_webhook(secret, body, headers | changes)
    for forged in ((body + b" ", headers), (b"\xff", headers), (body, {})):
        with pytest.raises(BadWebhook):
            verify_webhook(secret, *forged)
    with time_machine.travel(time.time() + 600), pytest.raises(BadWebhook):
        verify_webhook(secret, body, headers)
    with pytest.raises(ValueError, match="whsec_"):
        verify_webhook("", body, headers)


def test_a_notification_takes_an_actor_and_a_tenant(hub, producer):
    hub.user(7), hub.tenant("acme")

    sent = producer.send("order", idempotency_key="k", to=TO, actor=7, tenant="acme")
    (other,) = producer.send_batch([item("other", actor="7", tenant="acme")])

    for id in (sent["id"], other.id):
        assert (producer.get(id)["actor"], producer.get(id)["tenant"]) == ("7", "acme")


def test_a_broadcast_whose_answer_was_lost_is_sent_once_and_can_be_cancelled(hub, producer, link):
    ids = [hub.user()["id"] for _ in range(3)]
    link.faults = [httpx.ReadTimeout("lost")]
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    posted = producer.broadcast(
        "order", idempotency_key="k", user_ids=ids, actor=ids[0], send_at=tomorrow
    )
    assert (len(link.bodies), posted["people"]) == (2, 2)
    assert producer.get_broadcast(posted["id"])["status"] == "scheduled"
    assert producer.cancel_broadcast(posted["id"])["counts"]["skipped"] == 6
