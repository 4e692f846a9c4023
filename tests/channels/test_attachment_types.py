"""An attachment arrives with the type that it was sent with."""

import base64
from email import message_from_bytes, policy

import pytest

from notifyhub.providers.messages import Attachment
from tests.channels.samples import arrival, message_for

FORWARDED = (
    b"From: a@example.com\r\nSubject: Old\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n"
)


@pytest.fixture
def smtp(make):
    return make("smtp")


def source_of(smtp, content_type, content):
    message = message_for(
        smtp, html="<p>Hi</p>", attachments=(Attachment("f", content_type, content),)
    )
    return smtp.prepare(message).payload.content


def attached(source):
    assert max(map(len, source.split(b"\r\n"))) <= 998
    mail = message_from_bytes(source, policy=policy.default)
    assert not any(part.defects for part in mail.walk())
    [attachment] = mail.iter_attachments()
    return attachment


@pytest.mark.parametrize(
    ("declared", "name", "parameters"),
    [
        (
            'text/calendar; charset="UTF-8"; method=REQUEST; component=VEVENT; name="a b.ics"',
            "text/calendar",
            {"charset": "UTF-8", "method": "REQUEST", "component": "VEVENT", "name": "a b.ics"},
        ),
        ("text/calendar;method=CANCEL;", "text/calendar", {"method": "CANCEL"}),
        ("Text/CSV ;  Charset=windows-1252", "text/csv", {"charset": "windows-1252"}),
        ('audio/ogg; codecs="opus; x"', "audio/ogg", {"codecs": "opus; x"}),
        ("application/pdf; name*=utf-8''a%C3%B1o%0D%0Ax", "application/pdf", {"name": "año x"}),
        ("application/pdf; =; stray", "application/pdf", {}),
        ("text/plain\r\nBcc: eve@example.com", "application/octet-stream", {}),
    ],
)
def test_smtp_keeps_the_type_and_its_parameters(smtp, declared, name, parameters):
    attachment = attached(source_of(smtp, declared, b"\xff\x00"))
    assert attachment.get_content_type() == name
    assert dict(attachment["content-type"].params) == parameters
    assert attachment.get_payload(decode=True) == b"\xff\x00"


@pytest.mark.parametrize(
    "text", ["Hi\r\n.\r\nFrom me\r\n", "año\r\n", "é" * 3000, "a\x00b"], ids=len
)
def test_an_attached_email_can_be_opened(smtp, text):
    attachment = attached(source_of(smtp, "message/rfc822", FORWARDED + text.encode()))
    assert attachment.get_content_type() == "message/rfc822"
    assert attachment["content-transfer-encoding"] in ("7bit", "8bit")
    inner = attachment.get_content()
    assert (inner["subject"], inner.get_content()) == ("Old", text)


def test_an_email_of_our_own_is_attached_byte_for_byte(smtp):
    earlier = source_of(smtp, "application/pdf", b"%PDF")
    source = source_of(smtp, "message/rfc822", earlier)
    assert earlier in source
    [inner] = attached(source).get_content().iter_attachments()
    assert inner.get_content() == b"%PDF"


def test_a_saved_page_keeps_its_boundary(smtp):
    page = b"--a b\r\nContent-Type: text/html\r\n\r\n<p>Hi\r\n--a b--\r\n"
    [part] = attached(source_of(smtp, 'multipart/related; boundary="a b"', page)).iter_parts()
    assert part.get_content() == "<p>Hi"


@pytest.mark.parametrize("declared", ["message/rfc822", "multipart/related"])
def test_a_container_that_cannot_go_as_one_still_arrives_whole(smtp, declared):
    content = b"Subject: " + b"x" * 2000 + b"\r\n\r\nHi"
    attachment = attached(source_of(smtp, declared, content))
    assert attachment.get_content_type() == "application/octet-stream"
    assert attachment.get_content() == content


def test_a_relay_takes_an_attached_email_that_is_not_ascii(smtp, sandbox):
    file = Attachment("old.eml", "message/rfc822", FORWARDED + "año\r\n.\r\nend".encode())
    email = arrival(smtp, sandbox, attachments=(file,))
    assert email.attachments == ("old.eml",)
    assert "año\r\n.\r\nend" in email.raw


@pytest.mark.parametrize(
    ("declared", "sent"),
    [
        ("text/calendar; method=REQUEST", "text/calendar; method=REQUEST"),
        ('text/calendar; charset="utf-8"; method="cancel"', "text/calendar; method=CANCEL"),
        ('text/csv; charset="utf-8"', "text/csv"),
        ("message/rfc822", "message/rfc822"),
    ],
)
def test_sendgrid_is_given_all_of_the_type_that_it_takes(hub, declared, sent):
    file = {"filename": "f", "content_type": declared, "content": base64.b64encode(b"x").decode()}
    hub.send("order", hub.user(), "email", attachments=[file])
    [email] = hub.sandbox.messages("sendgrid")
    assert email.payload["attachments"][0]["type"] == sent
