import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from firebase_admin import messaging

from channels_push import fcm_token
from notifyhub.providers.outcomes import Result
from tests.channels.samples import arrival, message_for, send
from tests.support.waiting import wait_for


@pytest.fixture
def fcm(make):
    return make("fcm")


def prepared(fcm, **fields):
    return json.loads(fcm.prepare(message_for(fcm, **fields)).request.body)["message"]


@pytest.mark.parametrize(
    ("fault", "result", "wide"),
    [
        ({"error": "UNREGISTERED"}, "dead_address", False),
        ({"error": "INVALID_TOKEN"}, "dead_address", False),
        ({"error": "INVALID_ARGUMENT"}, "bad_message", False),
        ({"error": "SENDER_ID_MISMATCH"}, "misconfigured", False),
        ({"error": "THIRD_PARTY_AUTH_ERROR"}, "misconfigured", False),
        ({"error": "APNS_AUTH_ERROR", "status": 401}, "misconfigured", False),
        ({"error": "QUOTA_EXCEEDED"}, "throttled", False),
        ({"error": "INTERNAL"}, "retry", False),
        ({"error": "UNAVAILABLE"}, "retry", False),
        ({"status": 401}, "misconfigured", True),
        ({"status": 403}, "misconfigured", True),
        ({"status": 404}, "misconfigured", True),
        ({"status": 503}, "retry", False),
        ({"status": 400}, "misconfigured", False),
        ({"status": 400, "error": "UNSPECIFIED_ERROR"}, "misconfigured", False),
        ({"status": 403, "error": "SOMETHING_NEW"}, "misconfigured", False),
        ({"status": 404, "error": "SOMETHING_NEW"}, "misconfigured", False),
        ({"status": 502, "body": "<html>Bad gateway</html>"}, "unknown", False),
        ({"status": 504, "error": "SOMETHING_NEW"}, "unknown", False),
        ({"status": 200, "body": "<html>Sign in to the Wi-Fi</html>"}, "unknown", False),
    ],
    ids=str,
)
def test_every_error_is_classified(fcm, sandbox, fault, result, wide):
    sandbox.fail("fcm", **fault)
    outcome = send(fcm)
    assert (outcome.result, outcome.provider_wide) == (result, wide)
    assert len(sandbox.requests()) == 1


@pytest.mark.parametrize(
    ("message", "result"),
    [
        ("The registration token is not a valid FCM registration token", "dead_address"),
        ("Invalid value at 'message.data': \"registration token\"", "bad_message"),
        ("Request payload size exceeds the limit", "bad_message"),
        ("Project 'shop' has been deleted.", "misconfigured"),
        ("Request contains an invalid argument.", "misconfigured"),
    ],
)
def test_an_invalid_argument_prunes_only_when_it_is_about_the_token(fcm, sandbox, message, result):
    body = {"error": {"status": "INVALID_ARGUMENT", "message": message}}
    sandbox.fail("fcm", status=400, body=body)
    assert send(fcm).result == result


def test_a_quota_error_waits_a_minute_unless_told(fcm, sandbox):
    sandbox.fail("fcm", error="QUOTA_EXCEEDED")
    assert send(fcm).retry_after == 60


@pytest.mark.parametrize(
    ("fault", "least", "most"),
    [
        ({"error": "UNAVAILABLE"}, 10, 15),
        ({"error": "INTERNAL"}, 10, 15),
        ({"status": 502, "body": "Bad gateway"}, 10, 15),
        ({"status": 503, "headers": {"Retry-After": "1"}}, 10, 15),
        ({"status": 503, "headers": {"Retry-After": "120"}}, 120, 120),
    ],
    ids=str,
)
def test_a_server_error_waits_ten_seconds_or_more(fcm, sandbox, fault, least, most):
    sandbox.fail("fcm", **fault)
    assert least <= send(fcm).retry_after <= most


def test_pushes_that_failed_together_do_not_return_together(fcm, sandbox):
    sandbox.fail("fcm", error="UNAVAILABLE", times=None)
    outcomes = fcm.send([message_for(fcm, number) for number in range(5)])
    assert len({outcome.retry_after for outcome in outcomes}) == 5


def test_data_goes_as_strings_under_keys_that_fcm_allows(fcm, sandbox):
    data = {"n": 1, "o": {"a": True}, "s": "é", "from": "Ana", "google.x": None, "fromage": "brie"}
    push = arrival(fcm, sandbox, data=data, link="app://a")
    assert push.payload["message"]["data"] == {
        "n": "1",
        "o": '{"a":true}',
        "s": "é",
        "data_from": "Ana",
        "data_google.x": "null",
        "fromage": "brie",
        "link": "app://a",
        "receipt": "r",
        "delivery_id": push.delivery_id,
    }


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_message_is_what_firebase_admin_would_encode(fcm):
    image = "https://example.com/a.png"
    now = datetime.now(UTC).replace(microsecond=0)
    expiry = now + timedelta(hours=1)
    with time_machine.travel(now, tick=False):
        ours = prepared(
            fcm,
            address="token",
            title="Shipped",
            text="Soon",
            image=image,
            sound="ding",
            badge=2,
            android_channel="orders",
            collapse_id="order-1",
            expires_at=expiry,
        )
    shown = messaging.AndroidNotification(
        tag="order-1", channel_id="orders", sound="ding", notification_count=2
    )
    theirs = messaging.Message(
        token="token",
        data=ours["data"],
        notification=messaging.Notification("Shipped", "Soon", image),
        android=messaging.AndroidConfig(
            collapse_key="order-1", priority="high", ttl=3600, notification=shown
        ),
        apns=messaging.APNSConfig(
            {
                "apns-push-type": "alert",
                "apns-priority": "10",
                "apns-collapse-id": "order-1",
                "apns-expiration": f"{expiry.timestamp():.0f}",
            },
            messaging.APNSPayload(messaging.Aps(badge=2, sound="ding", mutable_content=True)),
        ),
    )
    assert ours == json.loads(str(theirs))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_as_data_android_gets_what_to_show_and_ios_an_alert(fcm, sandbox):
    image = "https://example.com/a.png"
    push = arrival(
        fcm,
        sandbox,
        android_as_data=True,
        address="token",
        title="New login",
        text="Was it you?",
        image=image,
        sound="ding",
        badge=0,
        android_channel="security",
        collapse_id="login-1",
    )
    alert = messaging.ApsAlert("New login", body="Was it you?")
    theirs = messaging.Message(
        token="token",
        data={
            "title": "New login",
            "body": "Was it you?",
            "image": image,
            "sound": "ding",
            "badge": "0",
            "android_channel": "security",
            "tag": "login-1",
            "receipt": "r",
            "delivery_id": push.delivery_id,
        },
        android=messaging.AndroidConfig(priority="high"),
        apns=messaging.APNSConfig(
            {"apns-push-type": "alert", "apns-priority": "10", "apns-collapse-id": "login-1"},
            messaging.APNSPayload(messaging.Aps(alert, 0, "ding", mutable_content=True)),
            messaging.APNSFCMOptions(image=image),
        ),
    )
    assert push.payload["message"] == json.loads(str(theirs))


def test_as_data_a_silent_push_has_no_sound_and_a_long_one_is_shortened(fcm, sandbox):
    push = arrival(fcm, sandbox, android_as_data=True, silent=True, sound="ding", text="é" * 5000)
    data = push.payload["message"]["data"]
    assert "sound" not in data
    assert data["body"] == push.body
    assert push.body.endswith("é…")


@pytest.mark.parametrize(("days", "ttl"), [(-1, "0s"), (365, "2419200s")])
def test_the_time_to_live_stays_in_range(fcm, sandbox, days, ttl):
    push = arrival(fcm, sandbox, expires_at=datetime.now(UTC) + timedelta(days=days))
    assert push.payload["message"]["android"]["ttl"] == ttl


def test_a_silent_push_has_no_sound(fcm, sandbox):
    push = arrival(fcm, sandbox, silent=True, sound="ding", android_channel="night")
    message = push.payload["message"]
    assert message["android"]["notification"] == {
        "tag": push.delivery_id,
        "channel_id": "night",
        "notification_priority": "PRIORITY_LOW",
    }
    assert message["apns"]["payload"]["aps"] == {"interruption-level": "passive"}


def test_a_bulk_data_only_push_shows_nothing_and_takes_no_collapse_key(fcm, sandbox):
    message = arrival(fcm, sandbox, data_only=True, urgent=False).payload["message"]
    assert "notification" not in message
    assert message["android"] == {"priority": "normal"}


def test_one_access_token_serves_many_pushes(fcm, sandbox):
    fcm.send([message_for(fcm, number) for number in range(20)])
    send(fcm)
    assert len(sandbox.requests(step="oauth")) == 1


def test_a_refused_access_token_is_replaced(fcm, sandbox):
    sandbox.fail("fcm", status=401)
    send(fcm)
    assert send(fcm).result is Result.ACCEPTED
    assert len(sandbox.requests(step="oauth")) == 2


@pytest.mark.parametrize(
    ("fault", "result", "wide"),
    [
        ({"error": "invalid_grant"}, "misconfigured", True),
        ({"status": 429}, "throttled", True),
        ({"status": 503}, "retry", False),
        ({"status": 200, "body": {"access_token": "a\r\nb", "expires_in": 60}}, "retry", False),
        ({"mode": "drop"}, "retry", False),
    ],
    ids=str,
)
def test_a_batch_shares_one_failed_oauth_fetch(fcm, sandbox, fault, result, wide):
    sandbox.fail("fcm", at="oauth", **fault)
    with time_machine.travel(datetime.now(UTC), tick=False) as clock:
        outcomes = fcm.send([message_for(fcm, number) for number in range(500)])
        assert {(o.result, o.provider_wide) for o in outcomes} == {(result, wide)}
        assert len(sandbox.requests(step=None)) == 1
        clock.shift(3)
        assert send(fcm).result is Result.ACCEPTED


def test_a_hanging_oauth_endpoint_is_not_waited_for(fcm, sandbox, monkeypatch):
    monkeypatch.setattr(fcm_token, "TIMEOUT", 0.05)
    sandbox.fail("fcm", at="oauth", mode="hang")
    outcomes = fcm.send([message_for(fcm, number) for number in range(500)])
    assert {(outcome.result, outcome.code) for outcome in outcomes} == {("retry", "oauth_timeout")}
    assert len(wait_for(lambda: sandbox.requests(step=None))) == 1


def test_pushes_go_on_while_the_token_is_being_renewed(fcm, sandbox):
    send(fcm)
    sandbox.fail("fcm", at="oauth", mode="hang")
    with time_machine.travel(datetime.now(UTC) + timedelta(minutes=50)):
        assert send(fcm).result is Result.ACCEPTED
    wait_for(lambda: len(sandbox.requests(step="oauth")) == 2)
