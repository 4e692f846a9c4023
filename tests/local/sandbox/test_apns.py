import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from notifyhub.local.sandbox.credentials import Accounts


def verdict(response):
    return response.status_code, response.json()["reason"]


def test_it_echoes_the_id_and_keeps_the_collapse_id(sandbox, apns):
    response = apns.send(headers={"apns-collapse-id": "pedido-ñ".encode()})

    [message] = sandbox.messages("apns")
    assert (response.status_code, response.http_version, response.text) == (200, "HTTP/2", "")
    assert response.headers["apns-id"] == message.delivery_id
    assert (message.title, message.collapse_id) == ("Hi", "pedido-ñ")


@pytest.mark.parametrize(
    ("spoiled", "status", "reason"),
    [
        ({"headers": {"authorization": None}}, 403, "MissingProviderToken"),
        ({"headers": {"authorization": "bearer nonsense"}}, 403, "InvalidProviderToken"),
        ({"headers": {"apns-topic": None}}, 400, "MissingTopic"),
        ({"headers": {"apns-topic": "com.example.other"}}, 400, "DeviceTokenNotForTopic"),
        ({"headers": {"apns-topic": "<com.example.app>"}}, 400, "BadTopic"),
        ({"headers": {"apns-push-type": "voip"}}, 400, "DeviceTokenNotForTopic"),
        ({"headers": {"apns-topic": "a.voip", "apns-push-type": "alert"}}, 400, "InvalidPushType"),
        ({"headers": {"apns-id": "42"}}, 400, "BadMessageId"),
        ({"headers": {"apns-priority": "7"}}, 400, "BadPriority"),
        ({"headers": {"apns-priority": "10", "apns-push-type": "background"}}, 400, "BadPriority"),
        ({"headers": {"apns-push-type": "loud"}}, 400, "InvalidPushType"),
        ({"headers": {"apns-expiration": "1.5"}}, 400, "BadExpirationDate"),
        ({"headers": {"apns-collapse-id": "é".encode() * 33}}, 400, "BadCollapseId"),
        ({"to": ""}, 400, "MissingDeviceToken"),
        ({"to": "not-hex"}, 400, "BadDeviceToken"),
        ({"to": "baadf00d01"}, 400, "BadDeviceToken"),
        ({"content": b""}, 400, "PayloadEmpty"),
        ({"content": b" " * 300_000}, 413, "PayloadTooLarge"),
    ],
)
def test_it_refuses_what_apple_refuses(sandbox, apns, spoiled, status, reason):
    assert verdict(apns.send(**spoiled)) == (status, reason)
    assert sandbox.messages() == []


def test_the_payload_limit_is_4096_bytes(apns):
    payload = json.dumps({"aps": {"alert": "Hello"}})

    assert apns.send(content=payload.ljust(4096)).status_code == 200
    assert verdict(apns.send(content=payload.ljust(4097))) == (413, "PayloadTooLarge")


def test_it_checks_the_key_the_key_id_the_team_and_the_age(apns):
    for wrong in ({"key": Accounts().apns_key}, {"kid": "OTHER"}, {"team": "OTHER"}):
        apns.token = apns.sign(**wrong)
        assert verdict(apns.send()) == (403, "InvalidProviderToken")

    apns.token = apns.sign(age=3700)
    assert verdict(apns.send()) == (403, "ExpiredProviderToken")


def test_a_connection_may_renew_its_token_once_in_twenty_minutes(apns):
    assert apns.send().status_code == 200
    apns.token = renewed = apns.sign()
    assert apns.send().status_code == 200

    apns.token = apns.sign()
    assert verdict(apns.send()) == (429, "TooManyProviderTokenUpdates")

    apns.token = renewed
    assert apns.send().status_code == 200


def test_a_flooded_device_is_refused_until_a_reset(sandbox, apns):
    assert {apns.send("f100d1").status_code for _ in range(240)} == {200}
    assert verdict(apns.send("f100d1")) == (429, "TooManyRequests")
    assert apns.send("f100d2").status_code == 200

    sandbox.reset()
    assert apns.send("f100d1").status_code == 200


def test_an_offline_device_gets_only_the_last_push_and_only_in_time(sandbox, apns):
    apns.send()
    apns.send(headers={"apns-expiration": str(int(time.time()) + 3600)})

    assert sandbox.kept_offline(apns.to) == sandbox.messages()[1:]
    assert sandbox.kept_offline(apns.to, datetime.now(UTC) + timedelta(hours=2)) == []


def test_a_dead_token_is_dated_in_milliseconds(apns):
    response = apns.send("dead01")

    assert verdict(response) == (410, "Unregistered")
    assert response.json()["timestamp"] == pytest.approx(time.time() * 1000, abs=60_000)


def test_a_connection_is_kept_until_it_is_closed_as_idle(sandbox, apns):
    apns.send()
    apns.send()
    assert len({request.connection for request in sandbox.requests()}) == 1

    assert sandbox.close_idle("apns") >= 1
    assert sandbox.close_idle("apns") == 0
