import math
import re
import threading
from email import message_from_bytes, message_from_string, policy
from uuid import uuid4

import pytest
from aiosmtpd.controller import Controller
from hypothesis import example, given
from hypothesis import strategies as st

from channels_email.headers import Mailbox, Parties
from channels_email.mime import compose
from notifyhub.core.configfile import ConfigError
from notifyhub.local.ports import free_port
from notifyhub.providers.calls import Endpoint, SessionCall
from notifyhub.providers.messages import Attachment, Email
from notifyhub.providers.outcomes import Outcome, Result
from tests.channels.samples import arrival, carry, message_for, send
from tests.providers.servers import private_authority, serving
from tests.support.waiting import wait_for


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
        ("rcpt", "550", "misconfigured", False),
        ("rcpt", "550 5.7.1", "misconfigured", False),
        ("data", "451 4.3.0", "retry", False),
        ("data", "552 5.3.4", "bad_message", False),
        ("data", "554 5.6.0", "bad_message", False),
        ("data", "550 5.1.1", "bad_message", False),
        ("data", "550 5.7.1", "misconfigured", False),
    ],
)
def test_every_reply_is_classified(smtp, sandbox, transport, step, reply, result, wide):
    sandbox.fail("smtp", at=step, error=reply, times=None)
    outcome = carry(transport, smtp)
    assert (outcome.result, outcome.provider_wide) == (result, wide)
    assert outcome.code == reply.split()[-1]
    sandbox.clear_faults()
    assert carry(transport, smtp).result is Result.ACCEPTED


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
def test_a_stale_connection_is_replaced_and_the_message_sent_once(smtp, sandbox, transport, fault):
    carry(transport, smtp)
    if fault:
        sandbox.fail("smtp", at="mail", **fault)
    else:
        assert sandbox.close_idle("smtp") >= 1
    assert carry(transport, smtp).result is Result.ACCEPTED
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


def test_commands_are_pipelined_and_a_refused_recipient_spoils_no_other_message(make, transport):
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
        results = [carry(transport, smtp, number=number).result for number in range(3)]

    assert results == ["accepted", "dead_address", "accepted"]
    assert taken == ["RCPT TO:<ana0@example.com>", "RCPT TO:<ana2@example.com>"]


def test_the_answer_to_the_final_dot_is_awaited_past_the_timeout(make, sandbox, transport):
    smtp = make("smtp", timeout="2s")
    sandbox.fail("smtp", at="data", delay=3)
    assert carry(transport, smtp).result is Result.ACCEPTED
    assert len(sandbox.messages()) == 1
    assert smtp.prepare(message_for(smtp)).overtime == 600


def test_the_wait_after_the_final_dot_ends(make, sandbox, transport):
    sandbox.fail("smtp", mode="accept_then_hang")
    outcome = carry(transport, make("smtp", timeout="1s", final_timeout="2s"))
    assert (outcome.result, outcome.code) == (Result.UNKNOWN, "timeout")


def test_closing_the_transport_ends_the_wait_so_that_the_process_can_exit(smtp, sandbox, transport):
    before = set(threading.enumerate())
    sandbox.fail("smtp", mode="accept_then_hang")
    transport.start(0, smtp.prepare(message_for(smtp)), math.inf)
    sandbox.wait_for(1)
    [thread] = [t for t in set(threading.enumerate()) - before if t.name.startswith("transport")]
    transport.close()
    wait_for(lambda: not thread.is_alive(), what="the session's thread")


@pytest.mark.parametrize(("sent", "result"), [(True, "accepted"), (False, "unknown")])
def test_only_a_session_whose_message_has_left_gets_overtime(transport, sent, result):
    answer = threading.Event()

    class Session:
        awaits_last_reply = sent
        interrupt = close = answer.set

        def send(self, payload, until):
            answer.wait(20)
            return Outcome(Result.ACCEPTED)

    transport.start(0, SessionCall(Endpoint(0.1, 1), Session, None, overtime=60), math.inf)
    finished = transport.collect(1 if sent else 10)
    answer.set()
    assert [outcome.result for _, outcome in finished + transport.collect(10)] == [result]


def test_a_message_that_could_not_be_uploaded_in_time_was_not_taken(make):
    done = threading.Event()

    def talk(connection):
        connection.sendall(b"220 relay\r\n250 relay\r\n250 OK\r\n250 OK\r\n354 Go on\r\n")
        done.wait(30)

    large = (Attachment("a.bin", "application/octet-stream", bytes(15 * 2**20)),)
    with serving(talk) as port:
        url = f"smtp://127.0.0.1:{port}"
        smtp = make("smtp", url=url, username=None, password=None, timeout="1s")
        outcome = send(smtp, attachments=large)
        done.set()
    assert outcome.result is Result.RETRY


@pytest.mark.parametrize(
    ("script", "result"),
    [
        (b"421 Too many concurrent SMTP connections\r\n", "throttled"),
        (b"250-relay\r\n250 AUTH PLAIN LOGIN\r\n535 5.7.8 No\r\n", "misconfigured"),
        (b"250-relay\r\n250 AUTH XOAUTH2\r\n", "misconfigured"),
    ],
)
def test_the_reason_is_kept_when_a_relay_then_hangs_up(make, script, result):
    def talk(connection):
        connection.sendall(b"220 relay\r\n" + script)
        connection.shutdown(1)
        while connection.recv(1000):
            pass

    with serving(talk) as port:
        assert send(make("smtp", url=f"smtp://127.0.0.1:{port}")).result == result


def test_an_endless_answer_to_the_final_dot_is_unknown(smtp, sandbox):
    sandbox.fail("smtp", at="data", status=250, error="450", body="x" * 10_000)
    assert send(smtp).result is Result.UNKNOWN


def test_no_more_connections_are_opened_than_allowed(make, sandbox):
    smtp = make("smtp", connections=3)
    outcomes = smtp.send([message_for(smtp, number) for number in range(40)])
    assert {outcome.result for outcome in outcomes} == {Result.ACCEPTED}
    assert len({request.connection for request in sandbox.requests()}) <= smtp.window == 3


def test_a_connection_that_has_had_its_share_is_replaced_whatever_the_reply(
    smtp, sandbox, transport
):
    carry(transport, smtp)
    sandbox.fail("smtp", at="mail", error="550 Session limit reached")
    assert carry(transport, smtp).result is Result.ACCEPTED


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("connections", 0),
        ("connections", "many"),
        ("final_timeout", "1h"),
        ("check_recipient", "x"),
    ],
)
def test_a_bad_option_is_named(make, option, value):
    with pytest.raises(ConfigError, match=option):
        make("smtp", **{option: value})


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        ("454 4.7.1 <postmaster@example.org>: Relay access denied", "misconfigured"),
        ("554 5.7.1 <postmaster@example.org>: Recipient address rejected: Denied", "misconfigured"),
        ("550 5.1.1 <hello@example.com>: User unknown", "misconfigured"),
        ("450 4.1.8 <hello@example.com>: Sender address rejected: Not found", "misconfigured"),
        ("550 No", "misconfigured"),
        ("421 4.3.2 Shutting down", "retry"),
        ("556 5.1.10 Recipient address rejected: Domain does not accept mail (nullMX)", "accepted"),
        ("450 4.1.2 Recipient address rejected: Domain not found", "accepted"),
        ("451 Temporary local problem - please try later", "accepted"),
    ],
)
def test_checking_fails_on_a_refusal_of_us_but_not_of_its_recipient(smtp, sandbox, reply, result):
    sandbox.fail("smtp", at="rcpt", error=reply)
    outcome = smtp.check_credentials()
    assert outcome.result == result
    assert reply in outcome.detail


@pytest.mark.parametrize(
    ("sender", "recipient"),
    [("a@example.com", "postmaster@example.org"), ("a@mail.example.org", "postmaster@example.net")],
)
def test_checking_names_a_recipient_outside_the_senders_domain(make, sender, recipient):
    assert recipient in make("smtp", **{"from": sender}).check_credentials().detail
