from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl

import httpx
import pytest
from twilio.base.exceptions import TwilioRestException
from twilio.request_validator import RequestValidator
from twilio.rest import Client

from tests.support.waiting import wait_for


@pytest.fixture
def sdk(twilio):
    client = Client(twilio.options["account_sid"], twilio.options["auth_token"], environment={})
    client.api.base_url = twilio.options["url"]
    return client.messages


def verified(sandbox, post):
    fields = dict(parse_qsl(post.body.decode()))
    validator = RequestValidator(sandbox.options("twilio")["auth_token"])
    assert validator.validate(post.url, fields, post.headers["X-Twilio-Signature"])
    return fields


def test_the_sdk_sends_fetches_and_verifies_callbacks(sandbox, sdk, receiver):
    url = f"{receiver.url}/hooks/twilio?delivery=a%2Fb"

    sent = sdk.create("+12025550142", from_="Shop", body="ñ" * 161, status_callback=f"{url}#rc=2")

    assert (sent.status, sent.num_segments) == ("queued", "2")
    assert sdk(sent.sid).fetch().status == "delivered"
    wait_for(lambda: len(receiver.posts) == 2)
    assert {post.url for post in receiver.posts} == {url}
    assert [verified(sandbox, p)["MessageStatus"] for p in receiver.posts] == ["sent", "delivered"]


def test_the_sdk_lists_by_recipient_sender_and_date(twilio, sdk):
    sids = [twilio.send().json()["sid"] for _ in range(3)]
    twilio.send(twilio.other)
    twilio.send(From="Other")
    now, minute = datetime.now(UTC), timedelta(minutes=1)

    def listed(**dates):
        found = sdk.list(to=twilio.to, from_=twilio.options["from"], page_size=2, **dates)
        return [message.sid for message in found]

    assert listed(date_sent_after=now - minute) == sids[::-1]
    assert listed(date_sent_after=now + minute) == []
    assert listed(date_sent_before=now - minute) == []
    assert listed(date_sent=now - timedelta(days=2)) == []


def test_the_sdk_understands_its_errors(sdk):
    with pytest.raises(TwilioRestException) as raised:
        sdk("SM0").fetch()
    assert (raised.value.status, raised.value.code) == (404, 20404)


@pytest.mark.parametrize(
    ("spoiled", "code"),
    [
        ({"To": None}, 21604),
        ({"to": "2025550142"}, 21211),
        ({"From": None}, 21603),
        ({"From": "A name that is too long"}, 21212),
        ({"From": "+12025550142"}, 21266),
        ({"Body": ""}, 21602),
        ({"Body": "x" * 1601}, 21617),
        ({"StatusCallback": "/hooks/twilio"}, 21609),
        ({"ValidityPeriod": "36001"}, 21624),
        ({"Body": "😀" * 801}, 21617),
        ({"StatusCallback": "https://my_hub.example.com/"}, 21609),
        ({"MessagingServiceSid": "MG1"}, 21705),
        ({"to": "55555"}, 21265),
        ({"to": "+15005550002"}, 21612),
        ({"to": "+15005550003"}, 21408),
        ({"to": "+15005550001"}, 21211),
        ({"to": "+15005550004"}, 21610),
        ({"to": "+15005550009"}, 21614),
    ],
)
def test_it_refuses_what_twilio_refuses(sandbox, twilio, spoiled, code):
    response = twilio.send(**spoiled)

    assert (response.status_code, response.json()["code"]) == (400, code)
    assert sandbox.messages() == []


def test_it_checks_the_auth_token(twilio):
    twilio.options["auth_token"] = "other"
    assert twilio.send().json()["code"] == 20003


def test_stop_bars_a_number_until_start(sandbox, twilio, receiver):
    sandbox.reply("twilio", twilio.to, " Stop ")

    assert twilio.send(StatusCallback=None).json()["code"] == 21610
    assert twilio.send(twilio.other, StatusCallback=None).status_code == 201
    assert twilio.send(From="+12025550199", StatusCallback=None).status_code == 201
    [post] = wait_for(lambda: receiver.posts)
    assert post.url == f"{receiver.url}/hooks/twilio/inbound"
    assert verified(sandbox, post)["From"] == twilio.to

    sandbox.reply("twilio", twilio.to, "START")
    assert twilio.send(StatusCallback=None).status_code == 201


def test_a_callback_is_retried_after_a_500_only_if_the_url_asks(sandbox, twilio, receiver):
    sandbox.fate(None, "sent")
    receiver.statuses = [500] * 3
    twilio.send(StatusCallback=f"{receiver.url}/plain")
    wait_for(lambda: sandbox.hooks()[0].status)
    twilio.send(StatusCallback=f"{receiver.url}/asks#rc=5&rp=all")

    wait_for(lambda: sandbox.hooks()[1].status == 200)
    assert [hook.attempts for hook in sandbox.hooks()] == [1, 3]


def test_a_message_with_a_lost_answer_is_still_reported(sandbox, twilio):
    sandbox.fate(twilio.to, "undelivered", code=21610)
    sandbox.fail("twilio", mode="accept_then_drop")

    with pytest.raises(httpx.TransportError):
        twilio.send()

    last = sandbox.hooks("twilio")[-1]
    assert (last.payload["MessageStatus"], last.payload["ErrorCode"]) == ("undelivered", "21610")


def test_a_message_without_callbacks_can_be_polled(sandbox, twilio, sdk):
    sandbox.fate(twilio.to, "failed", silent=True)

    fetched = sdk(twilio.send().json()["sid"]).fetch()

    assert (fetched.status, fetched.error_code) == ("failed", 30008)
    assert sandbox.hooks() == []


def test_hooks_can_be_listed_without_being_posted(sandbox, twilio, receiver):
    sandbox.set_public_url(receiver.url, post=False)
    held = sandbox.reply("twilio", twilio.to, "held")
    sandbox.set_public_url(receiver.url)
    sandbox.reply("twilio", twilio.to, "posted")

    wait_for(lambda: sandbox.hooks()[1].status)
    assert [verified(sandbox, post)["Body"] for post in receiver.posts] == ["posted"]
    assert (held.path, verified(sandbox, held)["Body"]) == ("/hooks/twilio/inbound", "held")


@pytest.mark.parametrize(
    ("setup", "message", "code"),
    [
        ({"public_hooks_only": True}, {}, 21609),
        ({"senders": ["Shop"]}, {}, 21659),
        ({"senders": []}, {"MessagingServiceSid": "MG" + "0" * 32}, 21701),
        ({"trial_recipients": ["+12025550143"]}, {}, 21608),
        ({"trial_recipients": ["+12025550142"]}, {"From": "Shop"}, 21267),
        ({"countries": ["ES"]}, {}, 21408),
        ({"carrier_rules": True}, {"From": "Shop"}, 21612),
        ({"carrier_rules": True}, {"to": "+34912345678"}, 21614),
        ({"carrier_rules": True}, {"to": "+19002345678"}, 21268),
        ({"carrier_rules": True}, {"to": "+9991234567"}, 21211),
    ],
    ids=str,
)
def test_an_account_refuses_what_it_is_set_up_to(sandbox, twilio, setup, message, code):
    assert twilio.send(**message).status_code == 201
    sandbox.set_up("twilio", **setup)
    assert twilio.send(**message).json()["code"] == code


def test_an_account_with_every_limit_takes_a_message_within_them(sandbox, twilio):
    lists = {"senders": [twilio.options["from"]], "trial_recipients": [twilio.to]}
    switches = {"public_hooks_only": True, "carrier_rules": True}
    sandbox.set_up("twilio", countries=["US"], rate=1, concurrency=1, **lists, **switches)
    assert twilio.send(StatusCallback="https://notify.example.com/").status_code == 201


def test_messages_queue_by_segment_until_they_expire_or_the_queue_is_full(sandbox, twilio, sdk):
    def sent(**fields):
        return sdk(twilio.send(**fields).json()["sid"])

    sandbox.set_up("twilio", rate=1 / 3600)
    first, hasty, patient = sent(), sent(ValidityPeriod="1"), sent(Body="x" * 1600)

    assert twilio.send().json()["code"] == 21611
    assert wait_for(lambda: hasty.fetch().error_code) == 30036
    assert (first.fetch().status, patient.fetch().status) == ("delivered", "queued")


def test_too_many_requests_at_once_are_refused(sandbox, twilio):
    sandbox.set_up("twilio", concurrency=1)
    sandbox.fail("twilio", mode="hang")
    with ThreadPoolExecutor() as pool:
        pool.submit(twilio.send)
        wait_for(sandbox.requests)
        refused = twilio.send()
        sandbox.reset()

    assert (refused.status_code, refused.json()["code"]) == (429, 20429)
