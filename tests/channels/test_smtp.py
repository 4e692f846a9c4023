import re
from email import message_from_bytes, message_from_string, policy
from uuid import uuid4

import pytest
from aiosmtpd.controller import Controller
from hypothesis import example, given
from hypothesis import strategies as st

from channels_email.headers import Mailbox, Parties
from channels_email.mime import compose
from notifyhub.local.ports import free_port
from notifyhub.providers.messages import Attachment, Email
from notifyhub.providers.outcomes import Result
from tests.channels.samples import arrival, carry, message_for, send
from tests.providers.servers import private_authority, serving


@pytest.fixture
def smtp(make):
    return make("smtp")


@pytest.mark.parametrize(
    ("step", "reply", "result", "wide"),
    [
        ("connect", "421 4.3.2", "retry", False),
        ("connect", "554 5.7.1", "misconfigured", True),
        ("auth", "454 4.7.0", "retry", False),
        ("auth", "534 5.7.9", "misconfigured", True),
        ("auth", "535 5.7.8", "misconfigured", True),
        ("mail", "451 4.3.0", "retry", False),
        ("mail", "530 5.7.0", "misconfigured", True),
        ("mail", "550 5.1.1", "misconfigured", True),
        ("mail", "552 5.3.4", "bad_message", False),
        ("rcpt", "450 4.2.1", "retry", False),
        ("rcpt", "550 5.1.1", "dead_address", False),
        ("rcpt", "550 5.1.2", "dead_address", False),
        ("rcpt", "553 5.1.3", "dead_address", False),
        ("rcpt", "556 5.1.10", "dead_address", False),
        ("rcpt", "550 5.1.8", "misconfigured", False),
        ("rcpt", "552 5.2.2", "bad_message", False),
        ("rcpt", "550", "bad_message", False),
        ("rcpt", "550 5.7.1", "misconfigured", False),
        ("data", "451 4.3.0", "retry", False),
        ("data", "552 5.3.4", "bad_message", False),
        ("data", "554 5.6.0", "bad_message", False),
        ("data", "550 5.1.1", "bad_message", False),
        ("data", "550 5.7.1", "misconfigured", False),
    ],
)
def test_every_reply_is_classified(smtp, sandbox, wire, step, reply, result, wide):
    sandbox.fail("smtp", at=step, error=reply, times=None)
    outcome = carry(wire, smtp)
    assert (outcome.result, outcome.provider_wide) == (result, wide)
    assert outcome.code == reply.split()[-1]
    sandbox.clear_faults()
    assert carry(wire, smtp).result is Result.ACCEPTED


@pytest.mark.parametrize("step", ["connect", "auth", "mail", "rcpt"])
def test_a_disconnect_before_data_is_a_retry(smtp, sandbox, step):
    sandbox.fail("smtp", at=step, mode="drop")
    assert send(smtp).result is Result.RETRY


@pytest.mark.parametrize("step", ["connect", "rcpt"])
def test_a_timeout_before_data_is_a_retry(make, sandbox, step):
    sandbox.fail("smtp", at=step, mode="hang")
    assert send(make("smtp", timeout="300ms")).result is Result.RETRY


@pytest.mark.parametrize(
    "fault", [None, {"error": "451 4.4.2"}, {"error": "421 4.4.2"}, {"mode": "drop"}], ids=str
)
def test_a_stale_connection_is_replaced_and_the_message_sent_once(smtp, sandbox, wire, fault):
    carry(wire, smtp)
    if fault:
        sandbox.fail("smtp", at="mail", **fault)
    else:
        assert sandbox.close_idle("smtp") >= 1
    assert carry(wire, smtp).result is Result.ACCEPTED
    assert len(sandbox.messages()) == 2
    assert len({request.connection for request in sandbox.requests() if request.accepted}) == 2


def test_a_resend_keeps_its_message_id(smtp, make, sandbox):
    email = message_for(smtp)
    outcomes = smtp.send([email]) + make("smtp").send([email])
    seen = {message.headers["message-id"] for message in sandbox.messages()}
    assert seen == {outcome.message_id for outcome in outcomes} == {f"<{email.id}@example.com>"}


def test_the_source_is_well_formed_seven_bit_mail(smtp, sandbox):
    content = bytes(range(256)) * 20
    source = arrival(
        smtp,
        sandbox,
        sender=f"{'Ñandú ' * 60}<a@example.com>",
        subject="漢" * 500,
        text="é" * 3000,
        html="<p>Hi</p>",
        attachments=(Attachment("a.ics", "text/calendar; method=REQUEST", content),),
    ).raw
    assert source.isascii()
    assert max(map(len, source.split("\r\n"))) <= 998
    assert "\n" not in source.replace("\r\n", "")
    mail = message_from_string(source, policy=policy.default)
    assert not any(part.defects for part in mail.walk())
    assert [sender.addr_spec for sender in mail["from"].addresses] == ["a@example.com"]
    [attachment] = mail.iter_attachments()
    assert attachment.get_payload(decode=True) == content
    assert attachment.get_param("method") == "REQUEST"


def test_an_address_that_needs_smtputf8_fails_without_being_pruned(smtp):
    assert send(smtp, address="josé@example.com").result is Result.BAD_MESSAGE


@pytest.mark.parametrize(("scheme", "how"), [("smtp+tls", "tls_context"), ("smtps", "ssl_context")])
def test_tls_is_used_and_verified(make, tmp_path, scheme, how):
    context, ca_file = private_authority(tmp_path)
    ciphers, port = [], free_port()

    class Handler:
        async def handle_DATA(self, server, session, envelope):  # noqa: N802
            ciphers.append(server.transport.get_extra_info("cipher"))
            return "250 OK"

    relay = Controller(Handler(), "127.0.0.1", port, server_hostname="relay", **{how: context})
    options = {"url": f"{scheme}://127.0.0.1:{port}", "username": None, "password": None}
    relay.start()
    try:
        untrusted = send(make("smtp", **options))
        trusted = send(make("smtp", ca_file=str(ca_file), **options))
    finally:
        relay.stop()
    assert (untrusted.result, untrusted.code) == (Result.RETRY, "tls")
    assert trusted.result is Result.ACCEPTED
    assert [bool(cipher) for cipher in ciphers] == [True]


def test_a_relay_without_starttls_is_told_no_password(make, sandbox):
    url = sandbox.options("smtp")["url"].replace("smtp:", "smtp+tls:")
    outcome = send(make("smtp", url=url))
    assert (outcome.result, outcome.provider_wide) == (Result.MISCONFIGURED, True)
    assert sandbox.messages() == []


@given(st.text(st.sampled_from("a.=_- \t\n\r\0é漢") | st.characters(codec="utf-8"), max_size=300))
@example("--=_alternative--\n.\n" + "x" * 75 + " \n")
def test_any_text_comes_back_as_it_was_written(text):
    email = Email(id=uuid4(), address="a@example.com", subject="Hi", text=text, html=f"<p>{text}")
    someone = Mailbox("a@example.com")
    source = compose(email, Parties(someone, someone, None), "<id@example.com>")
    parts = message_from_bytes(source, policy=policy.default).iter_parts()
    expected = re.sub("\r\n?|\n", "\r\n", text)
    assert [part.get_content() for part in parts] == [expected, f"<p>{expected}"]


def test_commands_are_pipelined_and_a_refused_recipient_spoils_no_other_message(make, wire):
    taken = []

    def talk(connection):
        connection.sendall(b"220 relay\r\n")
        with connection.makefile("rb") as lines:
            lines.readline()
            connection.sendall(b"250-relay\r\n250 PIPELINING\r\n")
            while lines.readline():  # it answers nothing until it has all three commands
                recipient, _data = lines.readline(), lines.readline()
                answer = b"550 5.1.1 Who?" if b"ana1@" in recipient else b"250 OK"
                connection.sendall(b"250 OK\r\n" + answer + b"\r\n354 Go on\r\n")
                if b".\r\n" in lines:
                    taken.append(recipient.strip().decode())
                    connection.sendall(b"250 OK\r\n")

    with serving(talk) as port:
        smtp = make("smtp", url=f"smtp://127.0.0.1:{port}", username=None, password=None)
        results = [carry(wire, smtp, number=number).result for number in range(3)]

    assert results == ["accepted", "dead_address", "accepted"]
    assert taken == ["RCPT TO:<ana0@example.com>", "RCPT TO:<ana2@example.com>"]
