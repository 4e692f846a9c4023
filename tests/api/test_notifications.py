import base64
from datetime import timedelta

import pytest
from django.utils import timezone

from notifyhub.delivery.models import Delivery, Notification
from notifyhub.producers.keys import create_key, revoke_key
from preferences.models import Recipient
from tests.support.hub import everywhere
from tests.support.races import at_once

EVENT = {"type": "order", "user_id": 42, "idempotency_key": "order-1", "data": {"text": "hi"}}


@pytest.fixture
def user(hub):
    return hub.user("42")


def post(hub, key=None, **changes):
    return hub.api("POST", "/notifications", EVENT | changes, key=key)


def test_the_answer_has_one_delivery_for_each_channel_and_device(hub):
    devices = [{"platform": "apns", "token": "ab01"}, {"platform": "fcm", "token": "t-1"}]
    hub.user("42", phone=None, email="a@example.com", devices=devices)

    response = post(hub)

    body = response.json()
    assert response.status_code == 202
    assert "Idempotent-Replayed" not in response
    assert (body["type"], body["user_id"], body["idempotency_key"]) == ("order", "42", "order-1")
    assert [
        (d["channel"], d["address"], d["status"], d["reason"], d["provider"], d["attempts"])
        for d in body["deliveries"]
    ] == [
        ("push", "ab01", "queued", None, None, 0),
        ("push", "t-1", "queued", None, None, 0),
        ("email", "a@example.com", "queued", None, None, 0),
        ("sms", None, "skipped", "no_address", None, 0),
    ]


def test_a_repeat_gets_the_same_id_and_sends_nothing(hub, user):
    first = post(hub, data={"text": "hi", "n": 1}).json()
    hub.drain()

    repeat = post(hub, user_id="42", data={"n": 1, "text": "hi"})
    hub.drain()

    assert (repeat.status_code, repeat["Idempotent-Replayed"]) == (202, "true")
    assert repeat.json()["id"] == first["id"]
    assert [d["status"] for d in repeat.json()["deliveries"]] == ["sent"] * 3
    assert len(hub.sandbox.messages()) == 3


def test_a_repeat_is_known_after_the_schema_the_user_and_the_secret_have_changed(hub, settings):
    first = post(hub, user={"name": "Old"}).json()
    hub.user("42", name="New")
    hub.catalog(order=everywhere("orders", schema={"required": ["other"]}))
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "rotated"

    assert post(hub, user={"name": "Old"}).json()["id"] == first["id"]
    assert Recipient.objects.get().name == "New"


@pytest.mark.parametrize(
    "change",
    [
        {"type": "alert"},
        {"user_id": 43, "user": {}},
        {"data": {"text": "other"}},
        {"to": {"email": "b@example.com"}},
    ],
)
def test_a_key_used_for_something_else_is_refused_and_stores_nothing(hub, user, change):
    post(hub)

    response = post(hub, **change)

    assert (response.status_code, response.json()["code"]) == (422, "idempotency_key_reused")
    assert Notification.objects.count() == Recipient.objects.count() == 1


def test_a_key_belongs_to_the_producer_and_not_to_its_api_key(hub, user):
    first = post(hub).json()["id"]
    assert post(hub, key=create_key("shop")).json()["id"] == first
    assert post(hub, key=create_key("billing")).json()["id"] != first


def test_the_key_may_come_in_a_header(hub, user):
    body = EVENT | {"idempotency_key": None}
    by_header = hub.api("POST", "/notifications/", body, **{"Idempotency-Key": "order-1"})
    clash = hub.api("POST", "/notifications", EVENT, **{"Idempotency-Key": "another"})

    assert by_header.json()["id"] == post(hub).json()["id"]
    assert list(clash.json()["errors"]) == ["idempotency_key"]


def test_twenty_parallel_posts_for_a_new_user_make_one_user_and_one_notification(hub):
    user = {"email": "a@example.com", "devices": [{"platform": "fcm", "token": "t"}]}

    responses = at_once(*[lambda: post(hub, user=user)] * 20)

    assert {response.status_code for response in responses} == {202}
    assert len({response.json()["id"] for response in responses}) == 1
    assert sum("Idempotent-Replayed" not in response for response in responses) == 1
    assert (Recipient.objects.count(), Delivery.objects.count()) == (1, 3)


def test_overlapping_batches_in_opposite_orders_store_each_once(hub):
    items = [EVENT | {"user_id": n, "idempotency_key": n, "user": {"name": "x"}} for n in range(60)]

    def batch(items):
        return lambda: hub.api("POST", "/notifications/batch", {"notifications": items}).json()

    answers = at_once(batch(items), batch(items[::-1]), batch(items[20:]), batch(items[:40][::-1]))

    assert {result["status"] for answer in answers for result in answer["results"]} == {202}
    assert Notification.objects.count() == Recipient.objects.count() == 60


def test_one_bad_item_does_not_fail_its_batch(hub, user):
    items = [
        EVENT,
        EVENT | {"idempotency_key": "b", "type": "nope"},
        "text",
        EVENT,
        EVENT | {"data": {}},
        EVENT | {"idempotency_key": "c", "data": {"x": "\0"}},
        EVENT | {"idempotency_key": "d", "user_id": "new", "user": {}},
        EVENT | {"idempotency_key": "e", "user_id": "new"},
        None,
    ]

    results = hub.api("POST", "/notifications/batch", {"notifications": items}).json()["results"]

    assert [result["status"] for result in results] == [202, 400, 400, 202, 422, 400, 202, 202, 400]
    assert results[1]["error"]["code"] == "unknown_type"
    assert (results[3]["id"], results[3]["replayed"]) == (results[0]["id"], True)
    assert Notification.objects.count() == 3


def test_to_sends_only_there_and_changes_no_user(hub, user):
    notification = hub.post("alert", user, to={"email": "new@example.com"})
    hub.post("alert", to={"phone": "+1 (202) 555-0177"})
    hub.drain()

    assert hub.standing(notification)[::2] == [("skipped", "no_address")] * 2
    assert {m.to for m in hub.sandbox.messages()} == {"new@example.com", "+12025550177"}
    assert hub.api("GET", "/users/42").json()["email"] == user["email"]


def test_channels_narrows_the_types_channels(hub, user):
    assert [d["channel"] for d in post(hub, channels=["sms"]).json()["deliveries"]] == ["sms"]


def test_attachments_reach_the_email(hub, user):
    content = base64.encodebytes(bytes(range(256))).decode()
    file = {"filename": "año.pdf", "content_type": "application/pdf", "content": content}

    hub.send("order", user, attachments=[file])

    [email] = hub.sandbox.messages("sendgrid")
    assert email.attachments == ("año.pdf",)
    assert base64.b64decode(email.payload["attachments"][0]["content"]) == bytes(range(256))


def nested(levels):
    return {"a": nested(levels - 1)} if levels > 1 else {"a": 1}


def attachment(**changes):
    file = {"filename": "a.txt", "content_type": "text/plain", "content": "aGk="}
    return {"attachments": [file | changes]}


def test_bad_input_names_its_field_and_stores_nothing(hub, user):
    hub.catalog(strict=everywhere("orders", channels=["sms"], schema={"required": ["text"]}))
    cases = [
        ({"type": "nope"}, "type"),
        ({"type": ["order"]}, "type"),
        ({"user_id": "nobody"}, "user_id"),
        ({"user_id": None}, "user_id"),
        ({"user_id": True}, "user_id"),
        ({"user_id": 4.2}, "user_id"),
        ({"user_id": "x" * 256}, "user_id"),
        ({"idempotency_key": None}, "idempotency_key"),
        ({"idempotency_key": ""}, "idempotency_key"),
        ({"idempotency_key": "k" * 256}, "idempotency_key"),
        ({"idempotency_key": "a\0"}, "idempotency_key"),
        ({"idempotency_key": "\ud83d"}, "idempotency_key"),
        ({"data": []}, "data"),
        ({"data": {"x": "a\0"}}, "data"),
        ({"data": {"\0": 1}}, "data"),
        ({"data": {"x": ["\ud83d"]}}, "data"),
        ({"data": {"x": float("nan")}}, "data"),
        ({"data": {"x": "é" * 33_000}}, "data"),
        ({"data": {"x": [0] * 100_000}}, "data"),
        ({"data": nested(21)}, "data"),
        ({"type": "strict", "data": {}}, "data.text"),
        ({"type": "strict", "data": {"text": None}}, "data.text"),
        ({"type": "strict", "channels": ["email"]}, "channels"),
        ({"type": "strict"} | attachment(), "attachments"),
        ({"channels": []}, "channels"),
        ({"channels": "sms"}, "channels"),
        ({"channels": [{}]}, "channels.0"),
        ({"to": {}}, "to"),
        ({"to": {"email": "a@b\nBcc: c@example.com"}}, "to.email"),
        ({"to": {"phone": "5550100"}}, "to.phone"),
        ({"user": {"timezone": "Mars/Olympus"}}, "user.timezone"),
        ({"user": {"devices": [{"token": "a"}]}}, "user.devices.0.platform"),
        ({"locale": "klingon"}, "locale"),
        ({"send_at": "2027-03-01T09:00"}, "send_at"),
        ({"send_at": 1}, "send_at"),
        ({"send_at": (timezone.now() + timedelta(days=400)).isoformat()}, "send_at"),
        ({"occurred_at": "9999-12-31T23:59:59-12:00"}, "occurred_at"),
        ({"send_at": "2020-01-02T00:00Z", "expires_at": "2020-01-01T00:00Z"}, "expires_at"),
        ({"sendAt": "soon"}, "sendAt"),
        ({"\ud83d": 1}, "\ud83d"),
        (attachment(content="not base64!"), "attachments.0.content"),
        (attachment(content=5), "attachments.0.content"),
        (attachment(filename="a\r\nb"), "attachments.0.filename"),
        (attachment(content_type="pdf"), "attachments.0.content_type"),
    ]
    for change, field in cases:
        response = post(
            hub, **{"user": {"name": "Changed"}} | change if field != "user_id" else change
        )
        assert response.status_code == 400, field
        assert response["Content-Type"] == "application/problem+json"
        assert list(response.json()["errors"]) == [field]
    assert not Notification.objects.exists()
    assert Recipient.objects.get().name == ""


def test_data_at_the_limits_is_accepted(hub, user):
    assert post(hub, data=nested(20)).status_code == 202
    assert post(hub, idempotency_key="k" * 255, data={"x": "a" * 65_528}).status_code == 202


def test_a_body_that_is_not_a_json_object_is_a_problem(hub):
    for body, status, code in [
        (b"{", 400, "malformed_json"),
        (b'{"a": "\xff"}', 400, "malformed_json"),
        (b"[" * 200_000, 400, "malformed_json"),
        (b'{"user_id": ' + b"9" * 5000 + b"}", 400, "malformed_json"),
        (b"[]", 400, "invalid"),
        (b"null", 400, "invalid"),
        (b"", 400, "invalid"),
        (b" " * (10 * 1024 * 1024 + 1), 413, "too_large"),
    ]:
        response = hub.api("POST", "/notifications", body)
        assert (response.status_code, response.json()["code"]) == (status, code), body[:20]


def test_a_batch_past_its_limit_is_refused_whole(hub, user):
    response = hub.api("POST", "/notifications/batch", {"notifications": [EVENT] * 1001})
    assert response.json()["errors"] == {"notifications": ["The limit is 1,000 items."]}


def test_a_missing_wrong_or_revoked_key_is_refused(hub, client):
    revoked = create_key("shop")
    revoke_key(revoked)
    responses = [client.get("/api/v1/notifications")]
    responses += [hub.api("GET", "/notifications", key=key) for key in ("nh_wrong", revoked, "é")]
    assert [(r.status_code, r["WWW-Authenticate"]) for r in responses] == [(401, "Bearer")] * 4


def test_unknown_routes_ids_and_methods_are_problems(hub):
    for method, path, status in [
        ("GET", "/nothing", 404),
        ("GET", "/notifications/not-an-id", 404),
        ("GET", "/notifications/00000000-0000-0000-0000-000000000000", 404),
        ("DELETE", "/notifications", 405),
        ("GET", "/notifications?cursor=zzz", 400),
        ("GET", "/notifications?cursor=cD14", 400),
        ("GET", "/notifications?user_id=%00", 400),
        ("GET", "/notifications?status=lost", 400),
        ("GET", "/users/a%00b", 400),
    ]:
        response = hub.api(method, path)
        assert response.status_code == response.json()["status"] == status, path


def test_the_list_is_filtered_and_paged_newest_first(hub, user, settings):
    sent = hub.post("alert", hub.user(), idempotency_key="first")
    hub.drain()
    orders = [hub.post("order", user) for _ in range(3)]

    def ids(query):
        return [n["id"] for n in hub.api("GET", f"/notifications?{query}").json()["results"]]

    newest_first = [order["id"] for order in orders[::-1]]
    assert ids("user_id=42") == ids("type=order") == ids("status=queued") == newest_first
    assert ids("idempotency_key=first") == ids("status=sent") == [sent["id"]]
    assert ids(f"since={orders[2]['created_at']}") == newest_first[:1]
    [listed] = hub.api("GET", "/notifications?type=alert").json()["results"]
    assert listed["deliveries"][0]["events"][0]["result"] == "accepted"
    link = hub.api("GET", "/notifications?type=order&limit=2").json()["next"]
    last = hub.api("GET", link.removeprefix(f"{settings.PUBLIC_URL}/api/v1")).json()
    assert ([n["id"] for n in last["results"]], last["next"]) == (newest_first[2:], None)


def test_the_schema_describes_every_route_and_its_page_needs_no_other_host(hub, client):
    from notifyhub.api.urls import urlpatterns

    schema = client.get("/api/schema?format=json").json()
    page = client.get("/api/docs").content.decode()

    assert len(schema["paths"]) == len(urlpatterns)
    assert "202" in schema["paths"]["/api/v1/notifications"]["post"]["responses"]
    assert "https://" not in page
    assert (
        client.get("/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui.css").status_code
        == 200
    )
