"""What every adapter in settings.ADAPTERS must do."""

import math
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from django.conf import settings

from notifyhub.core.configfile import ConfigError
from notifyhub.local.ports import free_port
from notifyhub.providers.outcomes import Result
from notifyhub.providers.receipts import BadSignature, Keyword, LookupFailed, Report
from tests.channels.samples import (
    PUBLIC_URL,
    arrival,
    as_request,
    carry,
    hook_request,
    message_for,
    receipts_until,
    send,
)
from tests.support.waiting import wait_for

VENDORS = list(settings.ADAPTERS)
OVER_HTTP = [vendor for vendor in VENDORS if vendor != "smtp"]
WITH_RECEIPTS = ["sendgrid", "twilio", "vonage"]
WITH_REPLIES = ["twilio", "vonage"]
WRONG_CREDENTIALS = {
    "apns": {"key_id": "WRONG12345"},
    "sendgrid": {"api_key": "SG.wrong"},
    "smtp": {"password": "wrong"},
    "twilio": {"auth_token": "wrong"},
    "vonage": {"api_secret": "wrong"},
}


@pytest.fixture(params=VENDORS)
def vendor(request):
    return request.param


@pytest.fixture
def adapter(make, vendor):
    return make(vendor)


def test_a_message_arrives_once_and_carries_its_delivery_id(adapter, sandbox):
    message = message_for(adapter)
    [outcome] = adapter.send([message])
    [arrived] = sandbox.messages()
    assert outcome.result is Result.ACCEPTED
    assert outcome.message_id
    assert (arrived.to, arrived.delivery_id) == (message.address, str(message.id))


@pytest.mark.parametrize("text", ['O\'Brien & <Co> = 100% + "é"\n.\n.x\nFrom me', "漢字 😀 €"])
def test_text_arrives_as_it_was_written(adapter, sandbox, text):
    assert arrival(adapter, sandbox, text=text).body.removesuffix("\n") == text


def test_half_a_surrogate_pair_raises_nothing(adapter):
    assert send(adapter, text="a\ud83d").result in (Result.ACCEPTED, Result.BAD_MESSAGE)


def test_preparing_sends_nothing_and_shows_nothing(adapter, sandbox):
    message = message_for(adapter, text="private")
    call = adapter.prepare(message)
    assert sandbox.requests() == []
    assert "private" not in repr(call)
    assert "authorization" not in repr(call)


def test_one_refusal_leaves_the_rest_of_a_batch_alone(adapter, sandbox, vendor):
    messages = [message_for(adapter, number) for number in range(60)]
    too_large = {"error": "552 5.3.4"} if vendor == "smtp" else {"status": 413}
    sandbox.fail(vendor, to=messages[7].address, **too_large)
    outcomes = adapter.send(messages)
    refused = outcomes.pop(7)
    assert (refused.result, refused.provider_wide) == (Result.BAD_MESSAGE, False)
    assert {outcome.result for outcome in outcomes} == {Result.ACCEPTED}
    assert len(sandbox.requests(vendor)) == 60


def test_an_address_cannot_reach_past_its_field(adapter, sandbox, vendor):
    address = message_for(adapter).address
    send(adapter, address=f"{address}\r\nX-Evil: 1/../?a=b&To={address}")
    assert sandbox.messages(to=address) == []
    assert all("x-evil" not in message.headers for message in sandbox.messages())


def test_connections_are_kept(adapter, sandbox, transport):
    for _ in range(3):
        carry(transport, adapter)
    assert len({request.connection for request in sandbox.requests()}) == 1


def test_a_vendor_that_cannot_be_reached_is_a_retry(make, sandbox, vendor):
    scheme = sandbox.options(vendor)["url"].partition(":")[0]
    assert send(make(vendor, url=f"{scheme}://127.0.0.1:{free_port()}")).result is Result.RETRY


def test_a_disconnect_after_acceptance_is_unknown_and_not_resent(
    adapter, sandbox, vendor, transport
):
    carry(transport, adapter)
    sandbox.fail(vendor, mode="accept_then_drop")
    assert carry(transport, adapter).result is Result.UNKNOWN
    assert len(sandbox.messages()) == 2
    assert carry(transport, adapter).result is Result.ACCEPTED


def test_a_timeout_after_the_message_left_is_unknown(make, sandbox, vendor):
    sandbox.fail(vendor, mode="accept_then_hang")
    outcome = send(make(vendor, timeout="1s"))
    assert (outcome.result, outcome.code) == (Result.UNKNOWN, "timeout")
    assert len(sandbox.messages()) == 1


def test_a_hanging_request_holds_up_no_other(make, sandbox, vendor, transport):
    adapter, finished = make(vendor, timeout="20s"), {}
    sandbox.fail(vendor, to=message_for(adapter, 0).address, mode="hang")
    for number in range(30):
        transport.start(number, adapter.prepare(message_for(adapter, number)), math.inf)
    wait_for(lambda: finished.update(transport.collect(0.05)) or len(finished) >= 29)
    assert {key: o.result for key, o in finished.items()} == dict.fromkeys(range(1, 30), "accepted")
    assert len(transport) == 1


@pytest.mark.parametrize("vendor", WRONG_CREDENTIALS)
def test_wrong_credentials_concern_the_whole_provider(make, vendor):
    outcome = send(make(vendor, **WRONG_CREDENTIALS[vendor]))
    assert (outcome.result, outcome.provider_wide) == (Result.MISCONFIGURED, True)


@pytest.mark.parametrize("vendor", WITH_RECEIPTS)
def test_a_spent_quota_concerns_the_whole_provider(adapter, sandbox, vendor):
    sandbox.set_up(vendor, quota=1)
    first, second = send(adapter), send(adapter)
    assert first.result is Result.ACCEPTED
    assert (second.result, second.provider_wide) == (Result.MISCONFIGURED, True)


def test_checking_credentials_sends_nothing(adapter, sandbox):
    assert adapter.check_credentials().result is Result.ACCEPTED
    assert sandbox.messages() == []


@pytest.mark.parametrize("vendor", WRONG_CREDENTIALS)
def test_checking_finds_wrong_credentials(make, vendor):
    outcome = make(vendor, **WRONG_CREDENTIALS[vendor]).check_credentials()
    assert outcome.result is Result.MISCONFIGURED


def test_checking_does_not_blame_credentials_for_an_outage(make, sandbox, vendor):
    scheme = sandbox.options(vendor)["url"].partition(":")[0]
    adapter = make(vendor, url=f"{scheme}://127.0.0.1:{free_port()}")
    assert adapter.check_credentials().result is Result.RETRY


@pytest.mark.parametrize(
    ("vendor", "fault", "said"),
    [
        ("fcm", {"at": "oauth", "error": "invalid_grant"}, "invalid_grant"),
        ("sendgrid", {"at": "lookup", "status": 200, "body": {"scopes": []}}, "Mail Send"),
        ("smtp", {"at": "mail", "error": "553 5.7.1 Not your address"}, "Not your address"),
        ("twilio", {"at": "lookup", "status": 200, "body": {"status": "closed"}}, "is closed"),
    ],
)
def test_checking_finds_an_account_that_may_not_send(adapter, sandbox, vendor, fault, said):
    sandbox.fail(vendor, **fault)
    outcome = adapter.check_credentials()
    assert outcome.result is Result.MISCONFIGURED
    assert said in outcome.detail


@pytest.mark.parametrize("vendor", OVER_HTTP)
def test_throttling_passes_on_retry_after(adapter, sandbox, vendor):
    sandbox.fail(vendor, status=429, headers={"Retry-After": "7"})
    outcome = send(adapter)
    assert (outcome.result, outcome.retry_after) == (Result.THROTTLED, 7)


@pytest.mark.parametrize("vendor", OVER_HTTP)
@pytest.mark.parametrize(
    ("status", "result"),
    [(502, "unknown"), (504, "unknown"), (404, "misconfigured"), (410, "misconfigured")],
)
def test_a_proxys_error_page_prunes_nothing(adapter, sandbox, vendor, status, result):
    sandbox.fail(vendor, status=status, body="<html>\x00Oops</html>")
    outcome = send(adapter)
    assert outcome.result == result
    assert "\x00" not in outcome.detail


@pytest.mark.parametrize("vendor", OVER_HTTP)
@pytest.mark.parametrize("status", [400, 409, 422, 451])
def test_an_unexplained_refusal_keeps_the_message_and_the_provider(
    adapter, sandbox, vendor, status
):
    sandbox.fail(vendor, status=status, body={"problem": "Something new."})
    outcome = send(adapter)
    assert (outcome.result, outcome.provider_wide) == (Result.MISCONFIGURED, False)


@pytest.mark.parametrize("vendor", OVER_HTTP)
@pytest.mark.parametrize("junk", ["a\x00b", [None, {"a": []}], 7])
def test_an_error_of_the_wrong_shape_is_classified(adapter, sandbox, vendor, junk, caplog):
    keys = ("reason", "timestamp", "error", "errors", "code", "message", "messages")
    sandbox.fail(vendor, status=400, body=dict.fromkeys(keys, junk))
    outcome = send(adapter)
    assert (outcome.result, outcome.code) == (Result.MISCONFIGURED, "http_400")
    assert outcome.detail.isprintable()
    assert not caplog.records


@pytest.mark.parametrize("parse", ["parse_receipts", "parse_inbound"])
@pytest.mark.parametrize("body", [b"", b"[]", b"\xff\x00", b"sig=%C3%A9&Body=STOP"])
def test_an_unsigned_hook_is_refused(adapter, vendor, parse, body):
    for content_type in ("application/json", "application/x-www-form-urlencoded"):
        request = hook_request(f"{PUBLIC_URL}/hooks/{vendor}", {"Content-Type": content_type}, body)
        with pytest.raises(BadSignature):
            getattr(adapter, parse)(request)


def test_it_says_what_it_can_do(adapter, vendor):
    assert adapter.has_receipts == (vendor in WITH_RECEIPTS)
    if not adapter.can_look_up:
        with pytest.raises(LookupFailed):
            adapter.poll("id")
        with pytest.raises(LookupFailed):
            adapter.find("address", datetime.now(UTC), datetime.now(UTC))


@pytest.mark.parametrize("vendor", WITH_RECEIPTS)
def test_receipts_name_the_delivery_and_repeat_under_one_key(adapter, sandbox):
    sandbox.fate(None, copies=2)
    message = message_for(adapter)
    [outcome] = adapter.send([message])
    receipts = wait_for(
        lambda: (
            len(found := receipts_until(adapter, sandbox, lambda r: r.report == "delivered")) == 4
            and found
        )
    )
    assert {(r.delivery_id, r.message_id, r.address) for r in receipts} == {
        (message.id, outcome.message_id, message.address)
    }
    assert {r.report for r in receipts} == {Report.ACCEPTED, Report.DELIVERED}
    assert len({r.key for r in receipts}) == 2


@pytest.mark.parametrize("vendor", WITH_RECEIPTS)
def test_an_altered_receipt_is_refused(adapter, sandbox):
    send(adapter)
    receipts_until(adapter, sandbox, lambda receipt: receipt.report == "delivered")
    request = next(as_request(hook) for hook in sandbox.hooks() if b"delivered" in hook.body)
    with pytest.raises(BadSignature):
        adapter.parse_receipts(replace(request, body=request.body.replace(b"delivered", b"failed")))


@pytest.mark.parametrize(
    ("vendor", "key"), [("sendgrid", "webhook_public_key"), ("vonage", "signature_secret")]
)
def test_without_its_key_no_receipt_is_believed(adapter, make, sandbox, vendor, key):
    send(adapter)
    hook = wait_for(sandbox.hooks)[0]
    keyless = make(vendor, **{key: None})
    assert not keyless.has_receipts
    with pytest.raises(BadSignature):
        keyless.parse_receipts(as_request(hook))


@pytest.mark.parametrize("vendor", WITH_REPLIES)
def test_stop_and_start_are_read_from_whole_replies(adapter, sandbox, vendor):
    def read(text):
        inbound = adapter.parse_inbound(as_request(sandbox.reply(vendor, "+12025550123", text)))
        return [(each.keyword, each.address) for each in inbound]

    stops = [
        "STOP",
        " stop\n",
        "Stop.",
        "STOPALL",
        "unsubscribe",
        "cancel",
        "End",
        "quit",
        "revoke",
    ]
    for text in [*stops, "optout", "Opt-out", "ARRET", "Arrêt", "Stop please", "STOP merci"]:
        assert read(text) == [(Keyword.STOP, "+12025550123")], text
    for text in ("START", "unstop", "Yes"):
        assert read(text) == [(Keyword.START, "+12025550123")], text
    for text in ("HELP", "don't stop", "Cancel my order", "yes please", "a=b&c 😀", ""):
        assert read(text) == [], text


@pytest.mark.parametrize("vendor", WITH_REPLIES)
def test_the_end_of_a_long_reply_is_no_keyword(adapter, sandbox, vendor):
    text = "Where is it? " * 23 + "Do not stop"
    assert text[2 * 153 :] == "stop"  # its third part
    sandbox.reply(vendor, "+12025550123", text)
    assert {len(adapter.parse_inbound(as_request(hook))) for hook in sandbox.hooks()} == {0}


@pytest.mark.parametrize("vendor", WITH_REPLIES)
def test_the_providers_file_can_add_keywords(make, sandbox, vendor):
    adapter = make(vendor, stop_words=["Não quero"], start_words=["Quero"])
    hooks = [sandbox.reply(vendor, "+12025550123", t) for t in ("nao quero!", "QUERO", "stop")]
    read = [each.keyword for hook in hooks for each in adapter.parse_inbound(as_request(hook))]
    assert read == ["stop", "start", "stop"]


@pytest.mark.parametrize("vendor", WITH_REPLIES)
@pytest.mark.parametrize(
    ("option", "word", "said"),
    [("stop_words", "?!", "from 1 to"), ("start_words", "Baja", "already means stop")],
)
def test_a_keyword_that_cannot_work_is_refused(make, vendor, option, word, said):
    with pytest.raises(ConfigError, match=f"{option}.*{said}"):
        make(vendor, **{option: [word]})


@pytest.mark.parametrize("vendor", WITH_RECEIPTS)
@pytest.mark.parametrize(
    "public_url", ["http://127.0.0.1:8000", "http://10.0.0.5", "http://web:8000", "http://[::1]"]
)
def test_a_real_vendor_is_given_no_callback_that_it_cannot_reach(
    make, sandbox, settings, vendor, public_url
):
    settings.PUBLIC_URL = public_url
    adapter = make(vendor, url=None)
    adapter.url = sandbox.url  # it was made for the real vendor, which the sandbox now plays
    sandbox.set_up(vendor, public_hooks_only=True)
    assert "callback" not in arrival(adapter, sandbox).raw.lower()
    assert not adapter.has_receipts


@pytest.mark.parametrize("vendor", WITH_RECEIPTS)
def test_a_real_vendor_gives_receipts_at_a_public_url(make, vendor):
    assert make(vendor, url=None).has_receipts


@pytest.mark.parametrize("vendor", WITH_RECEIPTS)
def test_signed_hooks_count_even_if_none_was_expected(adapter, make, sandbox, settings, vendor):
    send(adapter)
    settings.PUBLIC_URL = "http://127.0.0.1:8000"
    hidden = make(vendor, url=None)
    assert not hidden.has_receipts
    assert receipts_until(hidden, sandbox, lambda receipt: receipt.report == "delivered")
    if vendor in WITH_REPLIES:
        [stop] = hidden.parse_inbound(as_request(sandbox.reply(vendor, "+12025550123", "STOP")))
        assert stop.keyword is Keyword.STOP
