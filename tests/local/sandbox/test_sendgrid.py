import json
import time

import pytest
from sendgrid import SendGridAPIClient
from sendgrid.helpers.eventwebhook import EventWebhook, EventWebhookHeader
from sendgrid.helpers.mail import Attachment, Mail

from notifyhub.local.ports import free_port
from tests.local.sandbox.conftest import Receiver
from tests.local.sandbox.senders import DELIVERY
from tests.support.waiting import wait_for

FILE = {"content": "aGk=", "filename": "note.txt"}
ANA = {"email": "ana@example.com"}


def bypass(*lists):
    return {f"bypass_{name}_management": {"enable": True} for name in lists}


def events(sandbox):
    return [event for hook in sandbox.hooks("sendgrid") for event in hook.payload]


def test_the_sdk_sends_and_verifies_the_events(sandbox, receiver):
    options = sandbox.options("sendgrid")
    mail = Mail("hello@example.com", "ana@example.com", "Hi", "Hello", "<p>Hello</p>")
    mail.attachment = Attachment("aGk=", "note.txt")

    response = SendGridAPIClient(options["api_key"], host=options["url"]).send(mail)

    [message] = sandbox.messages("sendgrid")
    assert (response.status_code, response.headers["X-Message-Id"]) == (202, message.message_id)
    assert (message.html, message.attachments) == ("<p>Hello</p>", ("note.txt",))
    [post] = wait_for(lambda: receiver.posts)
    assert post.url == f"{receiver.url}/hooks/sendgrid"
    assert all(e["sg_message_id"].startswith(message.message_id) for e in json.loads(post.body))
    proof = post.headers[EventWebhookHeader.SIGNATURE], post.headers[EventWebhookHeader.TIMESTAMP]
    webhook = EventWebhook(options["webhook_public_key"])
    assert webhook.verify_signature(post.body.decode(), *proof)
    assert not webhook.verify_signature(post.body.decode().strip(), *proof)


@pytest.mark.parametrize(
    ("spoiled", "status", "field"),
    [
        ({"to": "nobody"}, 400, "personalizations.0.to.0.email"),
        ({"personalizations": None}, 400, "personalizations"),
        (
            {"personalizations": [{"to": [{"email": "a@example.com"}] * 2}]},
            400,
            "personalizations.0",
        ),
        ({"subject": ""}, 400, "subject"),
        ({"content": [{"type": "text/plain", "value": ""}]}, 400, "content.0.value"),
        (
            {"content": [{"type": f"text/{t}", "value": "x"} for t in ("html", "plain")]},
            400,
            "content",
        ),
        ({"attachments": []}, 400, "attachments"),
        ({"headers": {"Reply-To": "a@example.com"}}, 400, "headers"),
        ({"custom_args": {"n": 1}}, 400, "custom_args.n"),
        ({"custom_args": {"n": "x" * 10_000}}, 400, "custom_args"),
        ({"categories": list("abcdefghijk")}, 400, "categories"),
        ({"categories": ["a", "a"]}, 400, "categories"),
        ({"content": [{"type": "text/plain; a=b", "value": "x"}]}, 400, "content.0.type"),
        ({"attachments": [FILE | {"content": ""}]}, 400, "attachments.0.content"),
        ({"attachments": [FILE | {"type": "text/csv; a=b"}]}, 400, "attachments.0.type"),
        ({"attachments": [FILE | {"filename": "a;b"}]}, 400, "attachments.0.filename"),
        ({"attachments": [FILE | {"disposition": "x"}]}, 400, "attachments.0.disposition"),
        ({"reply_to": ANA, "reply_to_list": [ANA]}, 400, "reply_to_list"),
        ({"send_at": 2**40}, 400, "send_at"),
        ({"asm": {"groups_to_display": [1]}}, 400, "asm.group_id"),
        (
            {"personalizations": [{"to": [ANA], "substitutions": {"a": "x" * 10_000}}]},
            400,
            "personalizations.0.substitutions",
        ),
        ({"ip_pool_name": "a"}, 400, "ip_pool_name"),
        ({"mail_settings": bypass("list", "spam")}, 400, "mail_settings"),
        ({"mail_settings": {"footer": {"enable": "no"}}}, 400, "mail_settings.footer.enable"),
        ({"from": {"email": "unverified@example.com"}}, 403, "from"),
    ],
)
def test_it_refuses_what_sendgrid_refuses(sandbox, sendgrid, spoiled, status, field):
    response = sendgrid.send(**spoiled)

    assert (response.status_code, response.json()["errors"][0]["field"]) == (status, field)
    assert sandbox.messages() == events(sandbox) == []


def test_it_checks_the_key(sendgrid):
    sendgrid.options["api_key"] = "SG.other"
    assert sendgrid.send().status_code == 401


@pytest.mark.parametrize(
    ("mailbox", "story"),
    [
        ("ana", ["processed", "delivered"]),
        ("bounce+1", ["processed", "bounce"]),
        ("blocked", ["processed", "blocked"]),
        ("dropped", ["dropped"]),
        ("spam", ["processed", "delivered", "spamreport"]),
        ("open", ["processed", "delivered", "open"]),
    ],
)
def test_magic_addresses_tell_their_story(sandbox, sendgrid, mailbox, story):
    sendgrid.send(f"{mailbox}@example.com")

    assert [event.get("type", event["event"]) for event in events(sandbox)] == story
    assert {event["delivery_id"] for event in events(sandbox)} == {DELIVERY}


def test_a_late_bounce_knows_only_the_address(sandbox, sendgrid):
    sandbox.fate(sendgrid.to, "late_bounce")
    sendgrid.send()

    bounce = events(sandbox)[-1]
    assert (bounce["event"], bounce["email"]) == ("bounce", sendgrid.to)
    assert not {"sg_message_id", "delivery_id"} & set(bounce)


def test_events_can_come_twice_and_backwards(sandbox, sendgrid):
    sandbox.fate(None, copies=2, reverse=True)
    sendgrid.send()

    assert [event["event"] for event in events(sandbox)] == ["delivered", "processed"] * 2
    assert len({event["sg_event_id"] for event in events(sandbox)}) == 2


def test_events_can_be_late_or_never_come(sandbox, sendgrid):
    sandbox.fate("never@example.com", silent=True)
    sandbox.fate("late@example.com", delay=0.5)
    for name in ("never", "late", "prompt"):
        sendgrid.send(f"{name}@example.com")

    wait_for(lambda: len(events(sandbox)) >= 4)
    assert [e["email"].split("@")[0] for e in events(sandbox)] == ["prompt"] * 2 + ["late"] * 2


def test_events_are_retried_until_they_are_taken(sandbox, sendgrid):
    port = free_port()
    sandbox.set_public_url(f"http://127.0.0.1:{port}")
    sendgrid.send()
    wait_for(lambda: sandbox.hooks()[0].attempts)

    with Receiver(port, statuses=[500]) as receiver:
        wait_for(lambda: sandbox.hooks()[0].status == 200)

    assert [post.body for post in receiver.posts] == [sandbox.hooks()[0].body] * 2


@pytest.mark.parametrize(
    ("fate", "own", "reason"),
    [
        ("bounce", "bounce", "Bounced Address"),
        ("spam_report", "spam", "Spam Reporting Address"),
        ("unsubscribe", "unsubscribe", "Unsubscribed Address"),
    ],
)
def test_a_list_drops_later_mail_that_does_not_bypass_it(sandbox, sendgrid, fate, own, reason):
    def ending(*lists):
        assert sendgrid.send("ANA@example.com", mail_settings=bypass(*lists)).status_code == 202
        return events(sandbox)[-1].get("reason", "delivered")

    sandbox.fate(None, fate)
    sendgrid.send()
    sandbox.fate(None)

    assert ending() == ending(*{"bounce", "spam", "unsubscribe"} - {own}) == reason
    assert ending(own) == ending("list") == "delivered"


@pytest.mark.parametrize(
    ("name", "ending"),
    [("Ana, Inc.", "Invalid"), ("Ana;", "Invalid"), ('"Ana, Inc."', "delivered")],
)
def test_an_unquoted_comma_in_a_recipients_name_drops_the_mail(sandbox, sendgrid, name, ending):
    assert sendgrid.send(personalizations=[{"to": [ANA | {"name": name}]}]).status_code == 202
    assert events(sandbox)[-1].get("reason", "delivered") == ending


def test_the_sdk_takes_an_address_off_a_list(sandbox, sendgrid):
    sandbox.fate(None, "bounce")
    sendgrid.send()
    sandbox.fate(None)
    sdk = SendGridAPIClient(sendgrid.options["api_key"], host=sendgrid.options["url"])

    assert sdk.client.suppression.bounces._(sendgrid.to).delete().status_code == 204

    sendgrid.send()
    assert events(sandbox)[-1]["event"] == "delivered"


@pytest.mark.parametrize("left_on", ["click", "open", "subscription", "ganalytics", "footer"])
def test_each_kind_of_tracking_changes_a_mail_that_leaves_it_on(sandbox, sendgrid, left_on):
    sandbox.set_up("sendgrid", tracking=True)
    html = '<a href="https://example.com/a">Go</a>'
    names = ("click_tracking", "open_tracking", "subscription_tracking", "ganalytics")

    sendgrid.send(
        content=[{"type": "text/html", "value": html}],
        tracking_settings={n: {"enable": False} for n in names if not n.startswith(left_on)},
        mail_settings={} if left_on == "footer" else {"footer": {"enable": False}},
    )

    assert sandbox.messages()[0].html != html


def test_an_account_can_have_a_rate_and_verified_senders(sandbox, sendgrid):
    sandbox.set_up("sendgrid", senders=["shop@example.com"])
    assert sendgrid.send().status_code == 403

    sandbox.set_up("sendgrid", senders=["hello@example.com"], rate=1 / 600)
    taken, refused = sendgrid.send(), sendgrid.send()

    assert (taken.status_code, refused.status_code) == (202, 429)
    assert int(refused.headers["X-RateLimit-Reset"]) > time.time() + 300


def test_events_are_posted_in_batches_of_at_most_768_kb(sandbox, sendgrid):
    people = [{"to": [{"email": f"a{number}@example.com"}]} for number in range(60)]
    sendgrid.send(personalizations=people, custom_args={"n": "x" * 9000})

    assert [len(hook.body) // 1024 <= 768 for hook in sandbox.hooks()] == [True, True]
    assert len(events(sandbox)) == 120


def test_a_setting_of_another_vendor_is_refused(sandbox):
    with pytest.raises(ValueError, match="sendgrid has no setting called messages_api"):
        sandbox.set_up("sendgrid", messages_api=True)
