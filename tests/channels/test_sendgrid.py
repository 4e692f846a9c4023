import base64
import json
from datetime import UTC, datetime

import pytest
import time_machine
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from sendgrid.helpers import mail as sdk

from notifyhub.local.sandbox import credentials
from notifyhub.providers.receipts import BadPayload, BadSignature, Report
from tests.channels.samples import PUBLIC_URL, arrival, hook_request, receipts_until, send

SIGNATURE = "x-twilio-email-event-webhook-signature"
TIMESTAMP = "x-twilio-email-event-webhook-timestamp"


@pytest.fixture
def sendgrid(make):
    return make("sendgrid")


@pytest.fixture
def post(sendgrid, sandbox):
    key = credentials.load(sandbox.providers_file.parent).sendgrid_signer

    def post(body, changes=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        signature = base64.b64encode(key.sign(b"1" + body, ec.ECDSA(hashes.SHA256()))).decode()
        headers = {SIGNATURE: signature, TIMESTAMP: "1", **dict(changes)}
        return sendgrid.parse_receipts(hook_request(f"{PUBLIC_URL}/hooks/sendgrid", headers, body))

    return post


@pytest.mark.parametrize(
    ("status", "result", "wide"),
    [
        (400, "misconfigured", False),
        (413, "bad_message", False),
        (401, "misconfigured", True),
        (403, "misconfigured", True),
        (404, "misconfigured", True),
        (405, "misconfigured", True),
        (429, "throttled", True),
        (503, "retry", False),
        (500, "unknown", False),
        (200, "unknown", False),
    ],
)
def test_every_status_is_classified(sendgrid, sandbox, status, result, wide):
    sandbox.fail("sendgrid", status=status, body={"errors": [{"field": "f", "message": "No."}]})
    outcome = send(sendgrid)
    assert (outcome.result, outcome.provider_wide, outcome.detail) == (result, wide, "f: No.")


@pytest.mark.parametrize(
    ("result", "fields"),
    [
        ("bad_message", ["personalizations.0.to.0.email", "subject", "content.0.value"]),
        ("bad_message", ["attachments.0.content", "reply_to.email"]),
        ("misconfigured", [None, "from.email", "mail_settings.footer", "ip_pool_name"]),
    ],
    ids=str,
)
def test_a_bad_request_is_final_only_if_it_names_part_of_the_message(
    sendgrid, sandbox, result, fields
):
    for field in fields:
        sandbox.fail("sendgrid", status=400, body={"errors": [{"field": field, "message": "No."}]})
        outcome = send(sendgrid)
        assert (outcome.result, outcome.provider_wide) == (result, False), field


def test_throttling_waits_for_the_limit_to_reset(sendgrid, sandbox):
    sandbox.fail("sendgrid", status=429, headers={"X-RateLimit-Reset": "1798761609"})
    with time_machine.travel(1798761600, tick=False):
        assert send(sendgrid).retry_after == 9


def test_our_unsubscribe_link_turns_off_sendgrids(sendgrid, sandbox):
    email = arrival(sendgrid, sandbox, unsubscribe_url="https://example.com/u")
    assert email.payload["tracking_settings"] == {"subscription_tracking": {"enable": False}}


@pytest.mark.parametrize(
    ("event", "report"),
    [
        ({"event": "processed"}, "accepted"),
        ({"event": "deferred"}, "deferred"),
        ({"event": "delivered"}, "delivered"),
        ({"event": "open"}, "opened"),
        ({"event": "click"}, "clicked"),
        ({"event": "bounce", "type": "bounce"}, "bounced"),
        ({"event": "bounce", "type": "blocked", "status": "5.7.1"}, "rejected"),
        ({"event": "bounce", "type": "expired"}, "rejected"),
        ({"event": "dropped", "reason": "Bounced Address"}, "bounced"),
        ({"event": "dropped", "reason": "Invalid"}, "bounced"),
        ({"event": "dropped", "reason": "Unsubscribed Address"}, "opted_out"),
        ({"event": "dropped", "reason": "Spam Reporting Address"}, "opted_out"),
        ({"event": "dropped", "reason": "Spam Content"}, "rejected"),
        ({"event": "dropped", "reason": "Invalid SMTPAPI header"}, "rejected"),
        ({"event": "dropped", "reason": "Recipient List over Package Quota"}, "misconfigured"),
        ({"event": "dropped", "reason": "Account under review"}, "misconfigured"),
        ({"event": "dropped"}, "misconfigured"),
        ({"event": "spamreport"}, "complained"),
        ({"event": "unsubscribe"}, "unsubscribed"),
        ({"event": "open", "sg_machine_open": True}, None),
        ({"event": "group_unsubscribe"}, None),
        ({"event": "group_resubscribe"}, None),
    ],
    ids=str,
)
def test_every_event_is_classified(post, event, report):
    assert [receipt.report for receipt in post([event])] == ([report] if report else [])


def test_a_late_bounce_is_known_by_its_address_alone(sendgrid, sandbox):
    sandbox.fate(None, "late_bounce")
    send(sendgrid, address="Ana@example.com")
    bounce = receipts_until(sendgrid, sandbox, lambda r: r.report is Report.BOUNCED)[-1]
    assert (bounce.delivery_id, bounce.message_id, bounce.address) == (None, "", "ana@example.com")


def test_odd_events_do_not_fail_their_neighbours(post):
    odd = {"event": "bounce", "timestamp": 1e99, "delivery_id": [], "reason": "a\x00\ud83db"}
    good = {"event": "delivered", "timestamp": 0, "sg_message_id": "a.b.c.filter0001.1.0"}
    first, second = post([None, 7, {}, {"event": ["x"]}, odd, good])
    assert (first.at, first.delivery_id, first.detail) == (None, None, "a  b")
    assert (second.at, second.message_id) == (datetime(1970, 1, 1, tzinfo=UTC), "a.b.c")
    assert first.key != second.key


def test_the_raw_bytes_are_verified_whatever_they_hold(post):
    [receipt] = post(b'[ {"event" :\t"bounce", "reason": "bo\xeete pleine"} ]\r\n')
    assert receipt.detail.endswith("te pleine")


@pytest.mark.parametrize("body", [b"", b"{}", b"[", b"[" * 100_000], ids=len)
def test_a_signed_body_that_is_no_array_is_a_bad_payload(post, body):
    with pytest.raises(BadPayload):
        post(body)


@pytest.mark.parametrize("change", [(TIMESTAMP, "2"), (SIGNATURE, "a"), (SIGNATURE, "é")])
def test_a_changed_timestamp_or_malformed_signature_is_refused(post, change):
    with pytest.raises(BadSignature):
        post([], [change])


def test_critical_mail_is_what_the_sdk_would_send(sendgrid, sandbox):
    ours = arrival(sendgrid, sandbox, critical=True, html="<p>Hi</p>", reply_to="help@example.com")
    mail = sdk.Mail(("hello@example.com", "NotifyHub"), ours.to, "Hi", ours.text, "<p>Hi</p>")
    mail.reply_to = sdk.ReplyTo("help@example.com")
    mail.personalizations[0].add_custom_arg(sdk.CustomArg("delivery_id", ours.delivery_id))
    mail.mail_settings = sdk.MailSettings(
        bypass_spam_management=sdk.BypassSpamManagement(True),
        bypass_unsubscribe_management=sdk.BypassUnsubscribeManagement(True),
        footer_settings=sdk.FooterSettings(False),
    )
    mail.tracking_settings = sdk.TrackingSettings(
        sdk.ClickTracking(False, False),
        sdk.OpenTracking(False),
        sdk.SubscriptionTracking(False),
        sdk.Ganalytics(False),
    )
    assert ours.payload == mail.get()


@pytest.mark.parametrize(
    ("fate", "fields", "report"),
    [
        ("spam_report", {}, "delivered"),
        ("unsubscribe", {}, "delivered"),
        ("unsubscribe", {"critical": True}, "delivered"),
        ("bounce", {"critical": True}, "bounced"),
        ("spam_report", {"unsubscribe_url": "https://example.com/u"}, "opted_out"),
        ("unsubscribe", {"unsubscribe_url": "https://example.com/u"}, "opted_out"),
    ],
    ids=str,
)
def test_sendgrids_lists_stop_only_marketing_and_mail_that_would_bounce(
    sendgrid, sandbox, fate, fields, report
):
    sandbox.fate(None, fate)
    send(sendgrid)
    sandbox.fate(None)
    second = send(sendgrid, **fields).message_id
    assert receipts_until(sendgrid, sandbox, lambda r: r.message_id == second)[-1].report == report


def test_only_critical_mail_escapes_the_accounts_tracking(sendgrid, sandbox):
    sandbox.set_up("sendgrid", tracking=True)
    link = "https://example.com/reset?token=1"
    content = {"text": link, "html": f'<a href="{link}">Reset</a>'}
    reset, order = (arrival(sendgrid, sandbox, critical=c, **content) for c in (True, False))
    assert {"text": reset.text, "html": reset.html} == content
    assert "list-unsubscribe" not in reset.headers
    assert link not in order.text + order.html
