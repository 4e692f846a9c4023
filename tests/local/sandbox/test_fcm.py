from datetime import UTC, datetime, timedelta

import firebase_admin
import pytest
from firebase_admin import credentials, exceptions, messaging

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def send_with_sdk(fcm, monkeypatch):
    url = fcm.options["url"] + "/v1/projects/{0}/messages:send"
    monkeypatch.setattr(messaging._MessagingService, "FCM_URL", url)
    app = firebase_admin.initialize_app(credentials.Certificate(fcm.account), name="sandbox")
    yield lambda **fields: messaging.send(messaging.Message(**fields), app=app)
    firebase_admin.delete_app(app)


def test_the_sdk_logs_in_and_sends(sandbox, send_with_sdk):
    name = send_with_sdk(
        token="any plain string",
        notification=messaging.Notification("Hi", "Hello"),
        android=messaging.AndroidConfig(
            ttl=60, priority="high", notification=messaging.AndroidNotification(tag="order-1")
        ),
    )

    [message] = sandbox.messages("fcm")
    assert (message.message_id, message.title, message.collapse_id) == (name, "Hi", "order-1")


@pytest.mark.parametrize(
    ("error", "exception"),
    [
        ("UNREGISTERED", messaging.UnregisteredError),
        ("NOT_FOUND", exceptions.NotFoundError),
        ("INVALID_TOKEN", exceptions.InvalidArgumentError),
        ("SENDER_ID_MISMATCH", messaging.SenderIdMismatchError),
        ("THIRD_PARTY_AUTH_ERROR", messaging.ThirdPartyAuthError),
        ("QUOTA_EXCEEDED", messaging.QuotaExceededError),
    ],
)
def test_the_sdk_understands_its_errors(sandbox, send_with_sdk, error, exception):
    sandbox.fail("fcm", error=error, times=None)

    with pytest.raises(exceptions.FirebaseError) as raised:
        send_with_sdk(token="phone-1")

    assert type(raised.value) is exception


@pytest.mark.parametrize(
    ("spoiled", "status", "named"),
    [
        ({"data": {"n": 1}}, 400, "message.data.n"),
        ({"data": {"from": "shop"}}, 400, "payload key"),
        ({"data": {"google.x": "1"}}, 400, "payload key"),
        ({"data": {"text": "é" * 2100}}, 400, "too big"),
        ({"android": {"ttl": "60"}}, 400, "android.ttl"),
        ({"android": {"ttl": "2419201s"}}, 400, "android.ttl"),
        ({"colour": "red"}, 400, "message.colour"),
        ({"android": {"notification": {"channel": "a"}}}, 400, "android.notification.channel"),
        ({"android": {"notification": {"color": "red"}}}, 400, "android.notification.color"),
        ({"android": {"data": {"gcm.x": "1"}}}, 400, "payload key"),
        ({"android": {}, "android_v2": {}}, 400, "android_v2"),
        ({"apns": {"headers": {"apns-priority": "7"}}}, 400, "BadPriority"),
        ({"apns": {"headers": {"apns-collapse-id": "é" * 33}}}, 400, "BadCollapseId"),
        ({"apns": {"payload": {"aps": {"alert": "x" * 4100}}}}, 400, "too big"),
        ({"token": None, "topic": "news", "data": {"text": "x" * 2100}}, 400, "too big"),
        ({"token": None}, 400, "recipient"),
        ({"fid": "second-target"}, 400, "recipient"),
        ({"to": "baadf00d"}, 400, "registration token"),
        ({"to": "dead-phone"}, 404, "UNREGISTERED"),
    ],
)
def test_it_refuses_what_google_refuses(sandbox, fcm, spoiled, status, named):
    response = fcm.send(**spoiled)

    assert response.status_code == status
    assert named in response.text
    assert sandbox.messages() == []


def test_a_flooded_device_is_over_its_quota(fcm, send_with_sdk):
    assert {fcm.send("f100d-phone").status_code for _ in range(240)} == {200}
    with pytest.raises(messaging.QuotaExceededError):
        send_with_sdk(token="f100d-phone")
    assert fcm.send("f100d-tablet").status_code == 200


def shown(key):
    return {"android": {"collapse_key": key}}


def data(key="", **android):
    return {"notification": None, "android": {"collapse_key": key, **android}}


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ([shown("alert"), shown("offer")], [1]),
        ([data(), data(), shown("offer")], [0, 1, 2]),
        ([data("a"), data("b"), data("a")], [1, 2]),
        ([data(key) for key in "abcde"], [1, 2, 3, 4]),
        ([data("a"), data("a", ttl="0s"), data(ttl="60s")], [0]),
        ([data()] * 100, list(range(100))),
        ([data()] * 101, []),
    ],
)
def test_an_offline_phone_gets_what_google_would_keep(sandbox, fcm, sent, kept):
    for fields in sent:
        fcm.send(**fields)

    accepted, later = sandbox.messages(), datetime.now(UTC) + timedelta(hours=1)
    assert sandbox.kept_offline(fcm.to, later) == [accepted[position] for position in kept]


def test_it_checks_the_assertion(fcm):
    for wrong in ({"exp": 1}, {"iss": "other@example.com"}, {"aud": "other"}):
        assert fcm.log_in(**wrong).json()["error"] == "invalid_grant"
    assert fcm.log_in(scope="email").json()["error"] == "invalid_scope"


def test_an_access_token_outlives_a_reset_and_serves_one_project(sandbox, fcm):
    sandbox.reset()
    assert fcm.send().status_code == 200

    fcm.project = "other"
    assert fcm.send().status_code == 403

    fcm.token += "0"
    assert fcm.send().status_code == 401


def test_a_fault_can_be_aimed_at_the_oauth_endpoint(sandbox, fcm):
    sandbox.fail("fcm", at="oauth", error="invalid_grant")

    assert fcm.send().status_code == 200
    assert fcm.log_in().json()["error"] == "invalid_grant"
    assert [request.status for request in sandbox.requests(step="oauth")] == [200, 400]
