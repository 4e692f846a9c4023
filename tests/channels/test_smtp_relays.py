"""The SMTP adapter against Exim, with Mailpit behind it to say what the mail means."""

import math
import ssl
import subprocess

import pytest

from notifyhub.providers.messages import Attachment
from notifyhub.providers.outcomes import Result
from tests.channels.samples import carry, message_for, send
from tests.support.certificates import certificates
from tests.support.exim import run_exim
from tests.support.mailpit import run_mailpit
from tests.support.needs import need_program

NO_LOGIN = {"username": None, "password": None}
OUTSIDE = "ana@example.org"


@pytest.fixture(scope="module")
def mailpit_server(tmp_path_factory):
    with run_mailpit(tmp_path_factory.mktemp("mailpit")) as server:
        yield server


@pytest.fixture
def mailpit(mailpit_server):
    mailpit_server.clear()
    return mailpit_server


@pytest.fixture
def exim(mailpit):
    """It relays only after a login, and can find no domain but example.com and example.org."""
    with run_exim(mailpit.smtp_port, RELAY_FOR=":", KNOWN_DOMAINS="example.org") as server:
        yield server


@pytest.fixture
def through(make):
    return lambda relay, scheme="smtp", **changes: make(
        "smtp", **NO_LOGIN | relay.options(scheme) | changes
    )


@pytest.mark.parametrize("first_hop", ["mailpit", "exim"])
def test_mail_arrives_meaning_the_same(request, through, mailpit, first_hop):
    smtp = through(request.getfixturevalue(first_hop))
    text = f".\n..\n.hidden\nFrom me\nends in a space \n{'é漢 ' * 600}\n--=_mixed--\n."
    files = {
        "año 漢.pdf": bytes(range(256)) * 9,
        'say "hi".txt': b"a\nb\r\n",
        "é" * 90 + ".x": b"1",
    }
    link = f"https://notify.example.com/u/{'t' * 300}?a=1&b=2"
    email = message_for(
        smtp,
        text=text,
        html=f"<p>{'😀' * 400}</p>",
        subject=" ".join(["Añil 😀 =?utf-8?q?x?= and plain words"] * 8),
        sender="Ñandú, S.L. <shop@example.com>",
        reply_to='Help, "Desk" <help@example.com>',
        unsubscribe_url=link,
        attachments=tuple(Attachment(name, "application/pdf", files[name]) for name in files),
    )

    [outcome] = smtp.send([email])

    assert outcome.result is Result.ACCEPTED
    [mail] = mailpit.wait_for(1)
    assert mail["Subject"] == email.subject
    assert mail["From"] == {"Name": "Ñandú, S.L.", "Address": "shop@example.com"}
    assert mail["ReplyTo"] == [{"Name": 'Help, "Desk"', "Address": "help@example.com"}]
    assert (mail["To"], mail["Bcc"]) == ([{"Name": "", "Address": email.address}], [])
    assert f"<{mail['MessageID']}>" == outcome.message_id
    assert (mail["Text"].replace("\r\n", "\n"), mail["HTML"]) == (text, email.html)
    assert {each["FileName"]: mailpit.content(mail, each) for each in mail["Attachments"]} == files
    assert mail["ListUnsubscribe"] == {
        "Header": f"<{link}>",
        "Links": [link],
        "Errors": "",
        "HeaderPost": "List-Unsubscribe=One-Click",
    }


def test_a_lone_dot_does_not_end_a_plain_message(through, exim, mailpit):
    send(through(exim), text=".\n.\nRCPT TO:<bo@example.com>\n.")
    [mail] = mailpit.wait_for(1)
    assert mail["Text"].splitlines() == [".", ".", "RCPT TO:<bo@example.com>", "."]


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtps"])
def test_it_logs_in_over_tls_and_pipelines_on_one_connection(
    through, exim, mailpit, transport, scheme
):
    smtp = through(exim, scheme)
    assert [carry(transport, smtp, address=OUTSIDE).result for _ in range(3)] == ["accepted"] * 3
    assert len(mailpit.wait_for(3)) == 3
    for line in exim.arrivals():
        assert " P=esmtpsa L" in line  # TLS, a login and pipelining
        assert " L- " not in line  # offered, but not used
    assert len({line.partition("]:")[2].split()[0] for line in exim.arrivals()}) == 1


@pytest.mark.parametrize(
    ("scheme", "changes", "said"),
    [
        ("smtp+tls", {"password": "wrong"}, "535"),
        ("smtp", {"username": "shop", "password": "secret"}, "smtp+tls://"),
    ],
)
def test_a_login_that_fails_concerns_the_whole_provider(through, exim, scheme, changes, said):
    outcome = send(through(exim, scheme, **changes))
    assert (outcome.result, outcome.provider_wide) == (Result.MISCONFIGURED, True)
    assert said in outcome.detail


@pytest.mark.parametrize(
    ("fields", "result", "said"),
    [
        ({"address": OUTSIDE}, "misconfigured", "550 relay not permitted"),
        ({"sender": "nobody@example.com"}, "misconfigured", "Sender verify failed"),
        ({"address": "nobody@example.com"}, "bad_message", "550 Unknown user"),
        ({"text": "long " * 50_000}, "bad_message", "552 Message size exceeds"),
    ],
)
def test_a_refusal_spoils_no_other_message(through, exim, mailpit, transport, fields, result, said):
    smtp = through(exim)
    outcome = carry(transport, smtp, **fields)
    assert (outcome.result, outcome.provider_wide) == (result, False)
    assert said in outcome.detail
    assert carry(transport, smtp).result is Result.ACCEPTED
    assert len(mailpit.wait_for(1)) == len(exim.arrivals()) == 1


def test_a_limit_on_messages_for_each_connection_costs_nothing(through, mailpit):
    with run_exim(mailpit.smtp_port, MOST_MESSAGES=2) as exim:
        smtp = through(exim, connections=1)
        outcomes = smtp.send([message_for(smtp, number) for number in range(7)])
        assert {outcome.result for outcome in outcomes} == {Result.ACCEPTED}
        assert len(mailpit.wait_for(7)) == len(exim.arrivals()) == 7
        assert "too many messages" in exim.log()


def test_a_connection_too_many_is_throttled_and_the_open_one_goes_on(through, mailpit, transport):
    with run_exim(mailpit.smtp_port, MOST_CONNECTIONS=1) as exim:
        smtp = through(exim)
        carry(transport, smtp)
        refused = send(smtp)
        assert (refused.result, refused.provider_wide) == (Result.THROTTLED, False)

        for number in range(10):
            transport.start(number, smtp.prepare(message_for(smtp, number)), math.inf)
        results = [outcome.result for _, outcome in transport.collect(20)]
        assert set(results) <= {Result.ACCEPTED, Result.THROTTLED}
        assert carry(transport, smtp).result is Result.ACCEPTED
        mailpit.wait_for(results.count(Result.ACCEPTED) + 2)


def test_checking_finds_a_relay_that_takes_only_its_own_domains_mail(through, exim):
    denied = through(exim).check_credentials()
    assert (denied.result, denied.detail) == (Result.MISCONFIGURED, "550 relay not permitted")
    assert through(exim, "smtp+tls").check_credentials().result is Result.ACCEPTED
    internal = through(exim, check_recipient="ops@example.com")
    assert internal.check_credentials().result is Result.ACCEPTED
    assert exim.arrivals() == []


def test_checking_passes_a_relay_that_cannot_find_the_made_up_domain(through, mailpit):
    with run_exim(mailpit.smtp_port, KNOWN_DOMAINS="example.com") as exim:
        outcome = through(exim).check_credentials()
        chosen = through(exim, check_recipient=OUTSIDE).check_credentials()
    assert outcome.result is Result.ACCEPTED
    assert "Unrouteable address" in outcome.detail
    assert chosen.result is Result.MISCONFIGURED


def test_the_wrong_kind_of_tls_for_a_port_names_the_right_one(through, exim):
    implicit = through(exim, "smtps", url=f"smtps://127.0.0.1:{exim.port}")
    explicit = through(exim, "smtp+tls", url=f"smtp+tls://127.0.0.1:{exim.tls_port}", timeout="1s")
    assert "smtp+tls://" in send(implicit).detail
    assert "smtps://" in send(explicit).detail


@pytest.fixture
def strict(monkeypatch):
    """Certificates are checked as Python does from 3.13."""
    create = ssl.create_default_context

    def create_strict(**options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", create_strict)


def with_tls(folder, files):
    flags = ("--smtp-tls-cert", files.certificate, "--smtp-tls-key", files.key)
    return run_mailpit(folder, *flags, "--smtp-require-starttls")


def test_a_plain_openssl_ca_is_refused_with_a_command_that_mends_it(through, strict, tmp_path):
    files = certificates(tmp_path, ca_flags=())
    with with_tls(tmp_path, files) as relay:
        refused = send(through(relay, "smtp+tls", ca_file=str(files.ca_file)))
        assert (refused.result, refused.code) == (Result.RETRY, "tls")
        assert "The CA lacks the keyUsage extension" in refused.detail

        _, *arguments = refused.detail.split("`")[1].replace("SUBJECT", "/CN=Authority").split()
        subprocess.run([need_program("openssl"), *arguments], cwd=tmp_path, check=True)

        mended = send(through(relay, "smtp+tls", ca_file=str(files.ca_file)))
        assert mended.result is Result.ACCEPTED


@pytest.mark.parametrize(
    ("name", "trusted", "advice"),
    [("IP:127.0.0.1", False, "Set `ca_file`"), ("DNS:other.example", True, "Give `url` a host")],
)
def test_other_certificate_failures_say_what_to_change(through, tmp_path, name, trusted, advice):
    files = certificates(tmp_path, name=name)
    with with_tls(tmp_path, files) as relay:
        smtp = through(relay, "smtp+tls", ca_file=str(files.ca_file) if trusted else None)
        assert advice in smtp.check_credentials().detail
