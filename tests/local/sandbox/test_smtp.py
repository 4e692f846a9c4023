import smtplib
from contextlib import ExitStack

import pytest


def test_it_decodes_the_parts_of_an_email(sandbox, smtp):
    mail = smtp.compose()
    mail.replace_header("Subject", "Añil 漢")
    mail.add_alternative("<p>¡Hola!</p>", subtype="html")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="invoice.pdf")

    smtp.send(mail=mail)

    [message] = sandbox.messages("smtp", to="ANA@example.com")
    assert (message.subject, message.text, message.html) == (
        "Añil 漢",
        "Hello\n",
        "<p>¡Hola!</p>\n",
    )
    assert message.attachments == ("invoice.pdf",)


@pytest.mark.parametrize("to", ["ana@example.com", "aña@example.com"], ids=["ascii", "smtputf8"])
def test_a_long_subject_is_unfolded(sandbox, smtp, to):
    subject = " ".join(["Añil 漢 and plain words"] * 10)
    mail = smtp.compose(to)
    mail.replace_header("Subject", subject)

    smtp.send(mail=mail)

    assert [(message.to, message.subject) for message in sandbox.messages()] == [(to, subject)]


def test_it_wants_the_right_login(smtp):
    with smtp.connect() as connection:
        with pytest.raises(smtplib.SMTPSenderRefused, match="530"):
            connection.send_message(smtp.compose())
        with pytest.raises(smtplib.SMTPAuthenticationError, match="535"):
            connection.login(smtp.options["username"], "other")


@pytest.mark.parametrize(
    ("to", "reply"),
    [("bounce@example.com", "5.1.1"), ("blocked@example.com", "5.7.1"), ("nobody", "5.1.3")],
)
def test_it_refuses_bad_recipients(smtp, to, reply):
    with pytest.raises(smtplib.SMTPRecipientsRefused, match=reply):
        smtp.send(to)


@pytest.mark.parametrize(
    ("step", "exception"),
    [
        ("connect", smtplib.SMTPConnectError),
        ("auth", smtplib.SMTPAuthenticationError),
        ("mail", smtplib.SMTPSenderRefused),
        ("rcpt", smtplib.SMTPRecipientsRefused),
        ("data", smtplib.SMTPDataError),
    ],
)
def test_an_error_can_be_aimed_at_any_step(sandbox, smtp, step, exception):
    # smtplib tries a second mechanism when the first is refused.
    sandbox.fail("smtp", at=step, error="451 4.3.0 Busy", times=None)

    with pytest.raises(exception, match=r"4\.3\.0 Busy"):
        smtp.send()

    assert sandbox.messages() == []


def test_an_idle_connection_can_be_closed(sandbox, smtp):
    with smtp.connect() as connection:
        smtp.log_in(connection)
        connection.send_message(smtp.compose())

        assert sandbox.close_idle() == 1

        with pytest.raises((smtplib.SMTPSenderRefused, smtplib.SMTPServerDisconnected)):
            connection.send_message(smtp.compose())
    assert len(sandbox.messages()) == 1


HEAD = b"From: hello@example.com\r\n"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (HEAD + b"\r\none\ntwo\r\n", "bare CR or LF"),
        (HEAD + b"\r\none\rtwo\r\n", "bare CR or LF"),
        (HEAD + b"\r\n" + b"x" * 999 + b"\r\n", "longer than 998"),
        (HEAD + b"\r\n" + b"x" * 5000 + b"\r\n", "too long"),
        (HEAD + b"\r\n\0\r\n", "NUL"),
        (HEAD + "Subject: é\r\n\r\n".encode(), "SMTPUTF8"),
        (HEAD + b"Subject: a\r\nSubject: b\r\n\r\n", "Duplicate header"),
        (b"Subject: a\r\n\r\n", "From header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_it_refuses_a_malformed_message(sandbox, smtp, source, said):
    with smtp.connect() as connection:
        smtp.log_in(connection)
        with pytest.raises(smtplib.SMTPDataError, match=said):
            connection.sendmail("hello@example.com", smtp.to, source)
        connection.sendmail("hello@example.com", smtp.to, HEAD + b"\r\n" + b"x" * 998)
    assert len(sandbox.messages()) == 1


def test_it_limits_size_recipients_and_alphabet(smtp):
    with smtp.connect() as connection:
        smtp.log_in(connection)
        assert connection.mail("hello@example.com", [f"SIZE={31 * 2**20}"])[0] == 552
        connection.mail("hello@example.com")
        connection.command_encoding = "utf-8"
        assert connection.rcpt("aña@example.com")[0] == 553
        assert [connection.rcpt(f"a{n}@example.com")[0] for n in range(51)] == [250] * 50 + [452]


def test_it_limits_the_messages_on_one_connection(sandbox, smtp):
    with smtp.connect() as connection:
        smtp.log_in(connection)
        for _ in range(100):
            connection.sendmail("hello@example.com", smtp.to, HEAD)
        with pytest.raises(smtplib.SMTPSenderRefused, match="421"):
            connection.sendmail("hello@example.com", smtp.to, HEAD)
    assert len(sandbox.messages()) == 100


def test_it_limits_connections(smtp):
    with ExitStack() as connections, pytest.raises(smtplib.SMTPConnectError, match="Too many"):
        _ = [connections.enter_context(smtp.connect()) for _ in range(51)]
    smtp.send()


def test_it_throttles_a_limited_sender(sandbox, smtp):
    with smtp.connect() as connection:
        smtp.log_in(connection)
        with pytest.raises(smtplib.SMTPDataError, match="Throttling"):
            _ = [connection.sendmail("limited@example.com", smtp.to, HEAD) for _ in range(20)]
    assert sandbox.messages()
