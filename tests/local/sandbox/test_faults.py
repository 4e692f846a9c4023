"""What holds for every vendor."""

import smtplib
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.local.sandbox.senders import BY_VENDOR, DELIVERY
from tests.support.waiting import wait_for

NO_ANSWER = (httpx.TransportError, smtplib.SMTPServerDisconnected)
ERRORS = {
    "apns": "TooManyRequests",
    "fcm": "QUOTA_EXCEEDED",
    "sendgrid": "rate_limited",
    "smtp": "451 4.3.0",
    "twilio": "20429",
    "vonage": "1",
}


@pytest.fixture(params=BY_VENDOR)
def sender(request):
    return request.getfixturevalue(request.param)


def attempt(sender, to=None):
    """Send, and let a refusal pass as it does over HTTP."""
    try:
        sender.send(to or sender.to)
    except (smtplib.SMTPRecipientsRefused, smtplib.SMTPConnectError):
        return


def test_a_message_arrives_with_its_delivery_id(sandbox, sender):
    sender.send()

    [message] = sandbox.messages()
    assert (message.vendor, message.to) == (sender.vendor, sender.to)
    assert (message.delivery_id, message.body.strip()) == (DELIVERY, "Hello")
    assert "Hello" in str(message.payload)
    assert [(r.to, r.accepted) for r in sandbox.requests()] == [(sender.to, True)]
    assert sandbox.totals()[sender.vendor] == 1


def test_an_error_is_spent_on_its_own_address_only(sandbox, sender):
    error = ERRORS[sender.vendor]
    sandbox.fail(sender.vendor, to=sender.to, error=error, times=2)

    for to in (sender.other, sender.to, sender.to, sender.to):
        attempt(sender, to)

    assert [request.error for request in sandbox.requests()] == ["", error, error, ""]
    assert [message.to for message in sandbox.messages()] == [sender.other, sender.to]


@pytest.mark.parametrize(("mode", "kept"), [("drop", 0), ("accept_then_drop", 1)])
def test_a_drop_closes_the_connection_without_an_answer(sandbox, sender, mode, kept):
    sandbox.fail(sender.vendor, mode=mode)

    with pytest.raises(NO_ANSWER) as raised:
        sender.send()

    assert not isinstance(raised.value, httpx.TimeoutException)
    assert len(sandbox.messages()) == kept
    assert [(r.mode, r.status) for r in sandbox.requests()] == [(mode, None)]


@pytest.mark.parametrize(("mode", "kept"), [("hang", 0), ("accept_then_hang", 1)])
def test_a_hang_holds_one_request_until_a_reset(sandbox, sender, mode, kept):
    sandbox.fail(sender.vendor, mode=mode)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(sender.send)
        wait_for(sandbox.requests)
        with type(sender)(sandbox) as second:
            second.send(sender.other)

        assert not held.done()
        assert len(sandbox.messages(to=sender.to)) == kept
        sandbox.reset()
        assert isinstance(held.exception(5), NO_ANSWER)


def test_a_slow_vendor_accepts_even_after_the_sender_gives_up(sandbox, sender):
    sandbox.fail(sender.vendor, delay=0.8)
    sender.timeout = 0.4

    with pytest.raises(NO_ANSWER):
        sender.send()

    assert len(sandbox.wait_for(1, to=sender.to)) == 1


def test_an_outage_lasts_until_it_is_cleared(sandbox, sender):
    sandbox.outage(sender.vendor)
    sandbox.clear_faults("fcm" if sender.vendor == "apns" else "apns")
    attempt(sender)
    attempt(sender, sender.other)
    assert sandbox.messages() == []

    sandbox.clear_faults()
    sender.send()
    assert len(sandbox.messages()) == 1


@pytest.mark.parametrize("vendor", BY_VENDOR)
def test_an_unknown_error_name_is_refused_at_once(sandbox, vendor):
    with pytest.raises(ValueError, match="error: give"):
        sandbox.fail(vendor, error="Mistyped")


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({}, "needs an error"),
        ({"mode": "explode"}, "mode"),
        ({"mode": "drop", "status": 503}, "mode"),
        ({"status": 503, "at": "oauth"}, "no step"),
        ({"status": 503, "probability": 2}, "probability"),
        ({"stauts": 503}, "stauts"),
    ],
)
def test_a_fault_that_makes_no_sense_names_its_mistake(sandbox, fault, named):
    with pytest.raises(ValueError, match=named):
        sandbox.fail("apns", **fault)


@pytest.mark.parametrize("sender", ["apns", "twilio"], indirect=True)
@pytest.mark.parametrize("body", ["a\x00b", "x" * 200_000], ids=["nul", "long"])
def test_a_raw_answer_is_sent_as_given(sandbox, sender, body):
    sandbox.fail(sender.vendor, status=502, body=body, headers={"Retry-After": "7"})

    response = sender.send()

    assert (response.status_code, response.text) == (502, body)
    assert response.headers["retry-after"] == "7"


def test_a_probability_fails_a_share_of_requests(sandbox, sendgrid):
    sandbox.fail("sendgrid", status=503, times=None, probability=0.3)

    statuses = [sendgrid.send().status_code for _ in range(100)]

    assert 15 < statuses.count(503) < 45
    assert len(sandbox.messages()) == statuses.count(202)


def test_a_delayed_request_does_not_leak_past_a_reset(sandbox, sendgrid):
    sandbox.fail("sendgrid", delay=60)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(sendgrid.send)
        wait_for(sandbox.requests)
        sandbox.reset()
        assert isinstance(held.exception(5), NO_ANSWER)

    assert sandbox.messages() == []
