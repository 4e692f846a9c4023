"""`doctor` against Exim, with Mailpit behind it as the inbox."""

import pytest
import yaml

from notifyhub.cli.doctor.message import PRODUCER
from notifyhub.producers.models import Producer
from tests.cli.doctor.conftest import troubles
from tests.support.exim import LOGIN, run_exim
from tests.support.mailpit import run_mailpit

OUTSIDE = "kim@example.org"


@pytest.fixture
def mailpit(tmp_path):
    with run_mailpit(tmp_path) as server:
        yield server


@pytest.fixture
def exim(mailpit):
    """It relays only after a login."""
    with run_exim(mailpit.smtp_port, RELAY_FOR=":") as server:
        yield server


@pytest.fixture
def use(hub, settings, tmp_path):
    def use(*relays):
        settings.PROVIDERS_FILE = str(tmp_path / "relays.yaml")
        (tmp_path / "relays.yaml").write_text(yaml.safe_dump({"email": list(relays)}))

    return use


def test_a_message_arrives_through_each_relay(use, doctor, exim, mailpit):
    use(exim.options("smtp+tls"), mailpit.options())

    assert troubles(doctor("--send", OUTSIDE)).keys() == {"receipt exim", "receipt mailpit"}
    assert {(each["To"][0]["Address"], each["Text"].strip()) for each in mailpit.wait_for(2)} == {
        (OUTSIDE, f"This is a test from NotifyHub, sent through {name}.")
        for name in ("exim", "mailpit")
    }


def test_a_check_without_send_sends_and_stores_nothing(use, doctor, exim):
    use(exim.options("smtp+tls"))

    assert troubles(doctor("providers")) == {}
    assert exim.arrivals() == []
    assert not Producer.objects.filter(name=PRODUCER).exists()


@pytest.mark.parametrize(
    ("scheme", "changes", "address", "step", "words"),
    [
        ("smtp", {}, OUTSIDE, "send", ["550 relay not permitted", "Give it a `username`"]),
        ("smtps", {"ca_file": None}, OUTSIDE, "send", ["Correct its `url` or `ca_file`"]),
        ("smtp", LOGIN, OUTSIDE, "credentials", ["the scheme and port"]),
        ("smtps", {"password": "wrong"}, OUTSIDE, "credentials", ["535", "Correct its `username`"]),
        ("smtps", {}, "nobody@example.com", "send", ["Check the address"]),
    ],
)
def test_a_refusal_names_its_step(use, doctor, exim, scheme, changes, address, step, words):
    use(exim.options(scheme) | changes)
    [(subject, trouble)] = troubles(doctor("--send", address)).items()

    assert (subject, trouble[:6]) == (f"{step} exim", "failed")
    for phrase in words:
        assert phrase in trouble
    assert exim.arrivals() == []
