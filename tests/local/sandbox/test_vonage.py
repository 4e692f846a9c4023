import hashlib
import json
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from requests.adapters import HTTPAdapter
from vonage import Auth, Vonage
from vonage_jwt import verify_signature
from vonage_sms import SmsError, SmsMessage

from tests.local.sandbox.conftest import Receiver
from tests.support.waiting import wait_for


class ToSandbox(HTTPAdapter):
    """The SDK insists on https://, so its requests are turned round before they leave."""

    def __init__(self, url):
        super().__init__()
        self.url = url

    def send(self, request, **options):
        request.url = self.url + urlsplit(request.url).path
        return super().send(request, **options)


def auth(sandbox, *names, **overrides):
    options = sandbox.options("vonage")
    return Auth(**{name: options[name] for name in ("api_key", *names)} | overrides)


def signing(sandbox, **overrides):
    return auth(sandbox, "signature_secret", "signature_method", **overrides)


def sdk(sandbox, login):
    client = Vonage(login, {"rest_host": "127.0.0.1", "api_host": "127.0.0.1"})
    client.http_client._session.mount("https://", ToSandbox(sandbox.url))
    return client


def send(sandbox, login, **fields):
    usual = {"to": "12025550142", "from_": "Shop", "text": "a=b & c"}
    return sdk(sandbox, login).sms.send(SmsMessage(**usual | fields))


def verified(sandbox, post):
    fields = dict(parse_qsl(post.body.decode()))
    assert signing(sandbox).check_signature(dict(fields))
    assert not signing(sandbox).check_signature(fields | {"msisdn": "1"})
    return fields


def test_the_sdk_sends(sandbox):
    answer = send(sandbox, auth(sandbox, "api_secret"))

    assert [m.message_id for m in sandbox.messages()] == [answer.messages[0].message_id]


def test_the_sdk_hears_of_a_wrong_secret(sandbox):
    with pytest.raises(SmsError, match="code 4:"):
        send(sandbox, auth(sandbox, api_secret="other"))


def test_it_checks_a_request_that_the_sdk_signed(sandbox):
    def status(login):
        # Not through sms.send(), which also signs the unset fields that it then leaves out.
        fields = {"to": "12025550142", "from": "Shop", "text": "a=b & c"}
        http = sdk(sandbox, login).http_client
        answer = http.post(http.rest_host, "/sms/json", fields, "signature", "form")
        return answer["messages"][0]["status"]

    assert status(signing(sandbox)) == "0"
    assert status(signing(sandbox, signature_secret="other")) == "14"


def test_each_segment_gets_receipts_that_the_sdk_verifies(sandbox, receiver):
    fields = {"text": "漢" * 71, "type": "unicode", "client_ref": "d1", "callback": receiver.url}

    ids = [
        part.message_id for part in send(sandbox, auth(sandbox, "api_secret"), **fields).messages
    ]

    wait_for(lambda: len(receiver.posts) == 4)
    receipts = [verified(sandbox, post) for post in receiver.posts]
    assert [(r["messageId"], r["status"], r["client-ref"]) for r in receipts] == [
        (id_, status, "d1") for status in ("accepted", "delivered") for id_ in ids
    ]


def test_an_inbound_text_is_signed(sandbox, receiver):
    sandbox.reply("vonage", "+12025550142", "stop a=b & ñ")

    [post] = wait_for(lambda: receiver.posts)
    fields = verified(sandbox, post)
    assert post.url == f"{receiver.url}/hooks/vonage/inbound"
    assert (fields["msisdn"], fields["keyword"]) == ("12025550142", "STOP")


def test_the_undeliverable_number_fails_in_its_receipt(sandbox, vonage):
    vonage.send("+15005550030", callback="http://127.0.0.1/hooks/vonage")

    last = sandbox.hooks("vonage")[-1].payload
    assert (last["status"], last["err-code"]) == ("failed", "3")


def test_unicode_sent_as_plain_text_is_garbled(sandbox, vonage):
    vonage.send(text="€5 漢")
    assert sandbox.messages()[0].body == "€5 ?"


@pytest.mark.parametrize(
    ("spoiled", "code"),
    [
        ({"api_key": None}, "2"),
        ({"text": None}, "2"),
        ({"to": "12"}, "3"),
        ({"ttl": "60"}, "3"),
        ({"client-ref": "x" * 101}, "3"),
        ({"message-class": "4"}, "3"),
        ({"to": "+15005550004"}, "7"),
        ({"text": "x" * 3201}, "12"),
        ({"from": "A name that is too long"}, "15"),
        ({"callback": "http://127.0.0.1/" + "x" * 100}, "23"),
        ({"sig": "0" * 32}, "32"),
    ],
)
def test_it_refuses_inside_a_200(sandbox, vonage, spoiled, code):
    response = vonage.send(**spoiled)

    assert (response.status_code, response.json()["messages"][0]["status"]) == (200, code)
    assert sandbox.messages() == []


def verdict(response):
    return response.json()["messages"][0]["status"]


@pytest.mark.parametrize(
    ("setup", "message", "code"),
    [
        ({"senders": ["Shop"]}, {}, "15"),
        ({"senders": ["+12025550100"]}, {"from": "12025550100"}, "0"),
        ({"trial_recipients": ["+12025550143"]}, {}, "29"),
        ({"carrier_rules": True}, {}, "15"),
        ({"carrier_rules": True}, {"to": "+34612345678"}, "0"),
        ({"carrier_rules": True}, {"to": "+9991234567"}, "6"),
    ],
    ids=str,
)
def test_an_account_refuses_what_it_is_set_up_to(sandbox, vonage, setup, message, code):
    sandbox.set_up("vonage", **setup)
    assert verdict(vonage.send(**message)) == code


def test_an_account_with_a_rate_throttles(sandbox, vonage):
    sandbox.set_up("vonage", rate=1 / 600)
    assert [verdict(vonage.send()) for _ in range(2)] == ["0", "1"]


def test_no_receipt_comes_if_it_is_unwanted_or_cannot_reach_us(sandbox, vonage):
    assert verdict(vonage.send(callback="http://127.0.0.1/", **{"status-report-req": "0"})) == "0"
    sandbox.set_up("vonage", public_hooks_only=True)
    assert verdict(vonage.send(callback="http://127.0.0.1/")) == "0"
    assert sandbox.hooks() == []


def test_the_sdk_verifies_the_messages_apis_tokens(sandbox, vonage, receiver):
    sandbox.set_up("vonage", messages_api=True)
    secret = vonage.options["signature_secret"]
    sandbox.reply("vonage", vonage.to, "Arrêt")
    vonage.send("+15005550030", callback=receiver.url)

    wait_for(lambda: len(receiver.posts) == 3)
    for post in receiver.posts:
        token = post.headers["Authorization"].removeprefix("Bearer ")
        assert verify_signature(token, secret)
        assert not verify_signature(token, secret[::-1])
        claims = jwt.decode(token, secret, ["HS256"])
        assert claims["payload_hash"] == hashlib.sha256(post.body).hexdigest()
    said = {(b := json.loads(post.body)).get("status") or b["text"] for post in receiver.posts}
    assert said == {"Arrêt", "submitted", "undeliverable"}


def test_a_hook_is_repeated_after_a_429_or_a_5xx_but_no_other_refusal(sandbox, vonage):
    with Receiver(statuses=[403, 429, 503]) as receiver:
        sandbox.set_public_url(receiver.url)
        sandbox.reply("vonage", vonage.to, "refused")
        wait_for(lambda: sandbox.hooks()[0].status)
        sandbox.reply("vonage", vonage.to, "put off")
        wait_for(lambda: sandbox.hooks()[1].status == 200)

    assert [(hook.attempts, hook.status) for hook in sandbox.hooks()] == [(1, 403), (3, 200)]


@pytest.mark.parametrize(("messages_api", "lengths"), [(False, [153, 8]), (True, [161])])
def test_only_the_sms_api_posts_a_long_reply_in_parts(sandbox, vonage, messages_api, lengths):
    sandbox.set_up("vonage", messages_api=messages_api)
    sandbox.reply("vonage", vonage.to, "x" * 161)
    assert [len(hook.payload["text"]) for hook in sandbox.hooks()] == lengths
