import math
from collections import Counter
from datetime import UTC, datetime, timedelta

import jwt
import pytest
import time_machine

from notifyhub.providers.outcomes import Result
from notifyhub.providers.replies import Reply
from tests.channels.samples import arrival, carry, message_for, send

# Each result, whether it concerns the whole provider, and the reasons that give it.
TABLE = [
    ("dead_address", False, "Unregistered ExpiredToken"),
    ("misconfigured", False, "DeviceTokenNotForTopic InvalidPushType"),
    ("misconfigured", True, "BadTopic MissingTopic TopicDisallowed Forbidden"),
    ("misconfigured", True, "InvalidProviderToken MissingProviderToken UnrelatedKeyIdInToken"),
    ("misconfigured", True, "BadCertificate BadCertificateEnvironment BadEnvironmentKeyIdInToken"),
    ("misconfigured", True, "BadEnvironmentKeyInToken BadPath MethodNotAllowed DuplicateHeaders"),
    ("bad_message", False, "BadCollapseId BadExpirationDate BadMessageId BadPriority"),
    ("bad_message", False, "MissingDeviceToken PayloadEmpty PayloadTooLarge"),
    ("throttled", True, "TooManyProviderTokenUpdates"),
    ("throttled", False, "TooManyRequests"),
    ("retry", False, "IdleTimeout InternalServerError ServiceUnavailable Shutdown"),
]
NOON = datetime(2027, 1, 1, 12, tzinfo=UTC)


@pytest.fixture
def apns(make):
    return make("apns")


def token_of(adapter):
    headers = adapter.prepare(message_for(adapter)).request.headers
    return next(header.split()[-1] for header in headers if header.startswith("authorization"))


@pytest.mark.parametrize(("result", "wide", "reasons"), TABLE)
def test_every_reason_is_classified(apns, sandbox, result, wide, reasons):
    for reason in reasons.split():
        sandbox.fail("apns", error=reason)
        outcome = send(apns)
        assert (outcome.code, outcome.result, outcome.provider_wide) == (reason, result, wide)


@pytest.mark.parametrize(
    ("status", "result", "wide"),
    [
        (400, "misconfigured", False),
        (403, "misconfigured", True),
        (410, "misconfigured", False),
        (429, "throttled", False),
        (503, "retry", False),
        (502, "unknown", False),
        (504, "unknown", False),
    ],
)
def test_a_new_reason_is_judged_by_its_status(apns, sandbox, status, result, wide):
    sandbox.fail("apns", error="SomethingNew", status=status)
    outcome = send(apns)
    assert (outcome.result, outcome.provider_wide, outcome.detail) == (result, wide, "SomethingNew")


def test_an_unregistered_token_says_since_when(apns, sandbox):
    sandbox.fail("apns", status=410, body={"reason": "Unregistered", "timestamp": 1798804800500})
    assert send(apns).dead_since == NOON + timedelta(milliseconds=500)


def test_each_device_has_its_own_outcome(apns, sandbox):
    pushes = [message_for(apns, number) for number in range(3)]
    sandbox.fail("apns", to=pushes[1].address, status=410)
    sandbox.fail("apns", to=pushes[2].address, status=503)
    assert [outcome.result for outcome in apns.send(pushes)] == [
        "accepted",
        "dead_address",
        "retry",
    ]


def test_a_bad_token_is_dead_only_once_the_environment_has_worked(apns):
    bad = "baadf00d" * 8
    assert send(apns, address=bad).result is Result.MISCONFIGURED
    assert send(apns).result is Result.ACCEPTED
    assert send(apns, address=bad).result is Result.DEAD_ADDRESS


@pytest.mark.parametrize(
    ("url", "result"),
    [
        ("https://api.push.apple.com", "dead_address"),
        ("https://api.sandbox.push.apple.com", "misconfigured"),
        ("https://api.development.push.apple.com:2197", "misconfigured"),
    ],
)
def test_a_developers_phone_does_not_prove_the_environment(make, url, result):
    apns = make("apns", url=url)
    call = apns.prepare(message_for(apns))  # never sent
    assert call.read(Reply(200)).result is Result.ACCEPTED
    assert call.read(Reply(400, body=b'{"reason": "BadDeviceToken"}')).result == result


@pytest.mark.parametrize("token", ["not a token", "baadf00d", ""])
def test_a_malformed_token_is_dead_in_any_environment(apns, token):
    assert send(apns, address=token).result is Result.DEAD_ADDRESS


def test_all_workers_use_one_token_for_half_an_hour(make):
    workers, tokens = [make("apns") for _ in range(4)], []
    for minute in (1, 14, 29, 30, 59):
        with time_machine.travel(NOON + timedelta(minutes=minute)):
            [token] = {token_of(worker) for worker in [*workers, make("apns")]}
            tokens.append(token)
    assert tokens[0] == tokens[1] == tokens[2] != tokens[3] == tokens[4]
    claims = jwt.decode(tokens[0], options={"verify_signature": False})
    assert claims["iat"] == NOON.timestamp()


def test_an_expired_token_is_renewed_once_and_then_is_our_fault(apns, sandbox):
    sandbox.fail("apns", error="ExpiredProviderToken", times=None)
    with time_machine.travel(NOON + timedelta(minutes=25)) as clock:
        first = token_of(apns)
        batch = apns.send([message_for(apns, number) for number in range(5)])
        renewed = token_of(apns)
        again = send(apns)
        clock.shift(timedelta(minutes=19))
        assert token_of(apns) == renewed != first
    assert {outcome.result for outcome in batch} == {Result.RETRY}
    assert (again.result, again.provider_wide) == (Result.MISCONFIGURED, True)


def test_a_throttled_token_is_kept(apns, sandbox):
    sandbox.fail("apns", error="TooManyProviderTokenUpdates")
    with time_machine.travel(NOON + timedelta(minutes=5)):
        before = token_of(apns)
        send(apns)
        assert token_of(apns) == before


def test_a_full_window_shares_one_connection(apns, sandbox):
    outcomes = apns.send([message_for(apns, number) for number in range(100)])
    assert {outcome.result for outcome in outcomes} == {Result.ACCEPTED}
    assert len({request.connection for request in sandbox.requests()}) == 1


def burst(transport, adapter, count):
    for number in range(count):
        transport.start(number, adapter.prepare(message_for(adapter, number)), math.inf)
    return Counter(outcome.result for _, outcome in transport.collect(60))


def test_a_burst_is_sent_once_on_one_connection_cold_and_warm(
    make, sandbox, transport, monkeypatch
):
    # On a busy machine, the first reply may be slow enough for a second connection to be tried.
    monkeypatch.setattr("notifyhub.providers.streams.AFTER_UNANSWERED", 60)
    apns = make("apns", timeout="20s")
    assert [burst(transport, apns, 500), burst(transport, apns, 500)] == [{"accepted": 500}] * 2
    assert len({message.delivery_id for message in sandbox.messages()}) == 1000
    assert list(Counter(request.connection for request in sandbox.requests()).values()) == [1000]


def test_a_shutdown_in_a_burst_costs_only_the_push_that_met_it(make, sandbox, transport):
    apns = make("apns", timeout="20s")
    sandbox.fail("apns", to=message_for(apns, 20).address, error="Shutdown")
    assert burst(transport, apns, 500) + burst(transport, apns, 10) == {"accepted": 509, "retry": 1}
    assert len(sandbox.requests()) == 510
    assert len({request.connection for request in sandbox.requests()}) > 1


def test_two_providers_never_share_a_connection(make, sandbox, transport):
    carry(transport, make("apns"))
    carry(transport, make("apns"))
    assert len({request.connection for request in sandbox.requests()}) == 2


def test_a_connection_closed_while_idle_is_replaced(apns, sandbox, transport):
    carry(transport, apns)
    assert sandbox.close_idle("apns") >= 1
    assert carry(transport, apns).result is Result.ACCEPTED
    assert len(sandbox.messages()) == 2


def test_every_field_reaches_apple(apns, sandbox):
    push = arrival(
        apns,
        sandbox,
        title="Shipped",
        text="Soon",
        link="app://orders/1",
        data={"n": 1, "aps": "mine", "receipt": "forged"},
        image="https://example.com/a.png",
        sound="ding",
        badge=0,
        interruption_level="time-sensitive",
        collapse_id="order-1",
        expires_at=NOON,
    )
    assert push.payload == {
        "aps": {
            "alert": {"title": "Shipped", "body": "Soon"},
            "badge": 0,
            "sound": "ding",
            "mutable-content": 1,
            "interruption-level": "time-sensitive",
        },
        "n": 1,
        "image": "https://example.com/a.png",
        "link": "app://orders/1",
        "receipt": "r",
        "delivery_id": push.delivery_id,
    }
    names = ("push-type", "priority", "collapse-id", "expiration")
    assert [push.headers[f"apns-{n}"] for n in names] == ["alert", "10", "order-1", "1798804800"]


def test_a_silent_push_is_passive_and_soundless(apns, sandbox):
    push = arrival(apns, sandbox, text="Hi", silent=True, sound="x", interruption_level="critical")
    assert push.payload["aps"] == {"alert": {"body": "Hi"}, "interruption-level": "passive"}


def test_a_data_only_push_goes_in_the_background(apns, sandbox):
    push = arrival(apns, sandbox, data_only=True, badge=3)
    assert push.payload["aps"] == {"content-available": 1}
    assert (push.headers["apns-push-type"], push.headers["apns-priority"]) == ("background", "5")


def test_a_bulk_push_spares_the_battery(apns, sandbox):
    assert arrival(apns, sandbox, urgent=False).headers["apns-priority"] == "5"


def test_a_collapse_id_cannot_add_a_header(apns, sandbox):
    assert send(apns, collapse_id="a\r\nx-evil: 1").result is Result.BAD_MESSAGE
    assert sandbox.requests() == []
