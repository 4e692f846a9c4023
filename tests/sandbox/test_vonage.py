from urllib.parse import parse_qsl, urlsplit

import pytest
from requests.adapters import HTTPAdapter
from vonage import Auth, Vonage
from vonage_sms import SmsError, SmsMessage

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
