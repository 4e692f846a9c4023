import json
from base64 import b64encode
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from notifyhub.catalog.current import current_catalog
from notifyhub.catalog.models import Entry, Revision
from notifyhub.cli.doctor import arrival, sending
from notifyhub.delivery.models import Delivery, Pause, PauseScope
from notifyhub.delivery.statuses import OPEN, Status
from notifyhub.local.ports import free_port
from notifyhub.providers.models import ProviderState
from notifyhub.providers.routing import provider_named
from preferences.models import Device
from tests.cli.doctor.conftest import troubles
from tests.support.waiting import wait_for

EMAIL, PHONE, TOKEN = "kim@example.com", "+12025550142", "ab" * 32


def levels(findings):
    return {finding["subject"]: finding["level"] for finding in findings}


def nothing_is_left_for_a_worker():
    unfinished = Delivery.objects.filter(status__in=(*OPEN, Status.DEAD))
    return not (unfinished.exists() or Delivery.objects.exclude(check_at=None).exists())


def test_an_email_goes_through_each_provider_with_an_empty_catalog(hub, site, doctor, run):
    Entry.objects.all().delete()
    Revision.objects.all().delete()
    assert not current_catalog(fresh=True).types
    hub.providers("sendgrid", "smtp", "twilio")
    findings = doctor("--send", EMAIL)

    assert levels(findings) == {
        "send sendgrid": "ok",
        "send smtp": "ok",
        "receipt sendgrid": "ok",
        "receipt smtp": "warning",
    }
    assert "cannot be confirmed" in troubles(findings)["receipt smtp"]
    assert [(m.vendor, m.to, m.subject) for m in hub.sandbox.messages()] == [
        ("sendgrid", EMAIL, "NotifyHub test through sendgrid"),
        ("smtp", EMAIL, "NotifyHub test through smtp"),
    ]
    assert "delivered" in run(*findings[0]["detail"].split("`")[1].split()[1:]).out
    assert "smtp" in run("trace", EMAIL).out
    assert nothing_is_left_for_a_worker()


def test_a_text_goes_through_those_that_serve_its_country_whatever_their_kinds(hub, site, doctor):
    spain = {"like": "twilio", "countries": ["ES"]}
    hub.providers("twilio", "vonage", "spain", vonage={"kinds": ["critical"]}, spain=spain)

    assert levels(doctor("--send", "+1 (202) 555-0142")) == {
        f"{step} {name}": "ok" for step in ("send", "receipt") for name in ("twilio", "vonage")
    }
    assert [message.to for message in hub.sandbox.messages()] == [PHONE, PHONE]


@pytest.mark.parametrize(("token", "vendor"), [(TOKEN.upper(), "apns"), ("x:" + TOKEN, "fcm")])
def test_a_push_is_not_called_delivered_on_the_vendors_word(hub, doctor, run, token, vendor):
    findings = doctor("--send", token, "--wait", "0s")

    assert levels(findings) == {f"send {vendor}": "ok", f"receipt {vendor}": "warning"}
    assert [message.vendor for message in hub.sandbox.messages()] == [vendor]
    assert vendor in run("trace", Delivery.objects.get().id).out
    assert not Device.objects.exists()


def test_the_apps_receipt_confirms_a_push_to_a_registered_device(hub, doctor, monkeypatch):
    user = hub.user(devices=[{"platform": "fcm", "token": TOKEN}])

    def post_receipt(_seconds):
        [message] = hub.sandbox.messages("fcm")
        receipt = message.payload["message"]["data"]["receipt"]
        body = json.dumps({"receipt": receipt, "event": "displayed"})
        assert hub.client.post("/api/v1/receipts", body, "application/json").status_code < 300

    monkeypatch.setattr(arrival, "sleep", post_receipt)
    monkeypatch.setattr(arrival, "WAIT_FOR_APP", timedelta(minutes=1))
    assert levels(doctor("--send", TOKEN)) == {"send fcm": "ok", "receipt fcm": "ok"}
    assert Delivery.objects.get().notification.recipient.external_id == user["id"]


def test_wrong_credentials_do_not_fail_over_or_take_the_provider_out(hub, site, doctor):
    hub.providers("sendgrid", "smtp", sendgrid={"api_key": "SG.wrong"})
    findings = doctor("--send", EMAIL)
    hub.hurry()
    hub.drain()

    assert levels(findings)["credentials sendgrid"] == "failed"
    assert "SG.wrong" not in str(findings)
    assert [message.subject for message in hub.sandbox.messages()] == [
        "NotifyHub test through smtp"
    ]
    assert not ProviderState.objects.exclude(opened_at=None).exists()
    assert nothing_is_left_for_a_worker()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"error": "21608"}, "Verify this one"),
        ({"error": "21211"}, "Check the address"),
        ({"error": "20429"}, "Try again in a minute"),
        ({"mode": "drop"}, "See whether it arrived"),
    ],
)
def test_a_refusal_says_what_to_change_and_is_not_tried_again(hub, doctor, fault, words):
    hub.sandbox.fail("twilio", **fault)
    [(subject, trouble)] = troubles(doctor("--send", PHONE)).items()

    assert (subject, trouble[:6]) == ("send twilio", "failed")
    assert words in trouble
    assert nothing_is_left_for_a_worker()


def test_a_vendor_that_cannot_be_reached(hub, doctor):
    away = f"http://127.0.0.1:{free_port()}"
    hub.providers("twilio", twilio={"url": away})
    assert f"can reach {away}" in troubles(doctor("--send", PHONE))["send twilio"]
    assert nothing_is_left_for_a_worker()


def test_ctrl_c_during_the_request_leaves_nothing_to_resend(hub, doctor, monkeypatch):
    def interrupt(_messages):
        raise KeyboardInterrupt

    monkeypatch.setattr(provider_named("twilio"), "send", interrupt)
    with pytest.raises(KeyboardInterrupt):
        doctor("--send", PHONE)

    assert Delivery.objects.get().events.get().code == "interrupted"
    assert nothing_is_left_for_a_worker()


def test_a_bounce_is_a_failure_and_then_the_address_is_suppressed(hub, site, doctor):
    assert "bounced" in troubles(doctor("--send", "bounce@example.com"))["delivery sendgrid"]
    assert "suppressed" in troubles(doctor("--send", "Bounce@example.com"))["rules sendgrid"]
    assert len(hub.sandbox.requests("sendgrid")) == 1


@pytest.mark.parametrize("code", ["30034", "30003", "30008"])
def test_a_receipt_of_failure_does_not_have_it_sent_again(hub, site, doctor, code):
    hub.sandbox.fate(PHONE, "undelivered", code=code)
    assert code in troubles(doctor("--send", PHONE))["delivery twilio"]
    assert nothing_is_left_for_a_worker()


def test_a_stop_holds_for_every_sender(hub, doctor):
    hub.providers("twilio", "vonage", vonage={"kinds": ["critical"]})
    hub.hook(hub.sandbox.reply("twilio", PHONE, "STOP"))

    assert levels(doctor("--send", PHONE)) == {"rules twilio": "failed", "rules vonage": "failed"}
    assert hub.sandbox.requests() == []
    assert {*Delivery.objects.values_list("status", "reason")} == {("skipped", "suppressed")}


def test_a_pause_and_a_disabled_device_hold(hub, doctor):
    Pause.objects.create(scope=PauseScope.PROVIDER, name="sendgrid")
    hub.user(devices=[{"platform": "apns", "token": TOKEN}])
    Device.objects.update(active=False)

    assert "End the pause" in troubles(doctor("--send", EMAIL))["rules sendgrid"]
    assert "register its token" in troubles(doctor("--send", TOKEN))["rules apns"]
    assert hub.sandbox.requests() == []
    assert nothing_is_left_for_a_worker()


@pytest.mark.parametrize(
    ("vendor", "unset", "address"),
    [
        ("sendgrid", {"webhook_public_key": ""}, EMAIL),
        ("vonage", {"signature_secret": None}, PHONE),
    ],
)
def test_an_unset_key_is_named_without_waiting(hub, doctor, vendor, unset, address):
    hub.providers(vendor, **{vendor: unset})
    found = troubles(doctor("--send", address, "--wait", "1h"))

    assert f"`{next(iter(unset))}` is not set" in found[f"receipt {vendor}"]


def test_a_receipt_that_never_comes_names_the_hook(hub, doctor, settings):
    trouble = troubles(doctor("--send", PHONE, "--wait", "0s"))["receipt twilio"]

    assert trouble.startswith("failed: None came")
    assert f"{settings.PUBLIC_URL}/hooks/twilio" in trouble


def test_a_public_url_that_the_vendor_cannot_call_is_named(hub, doctor, monkeypatch):
    monkeypatch.setattr(provider_named("sendgrid"), "reaches_hooks", False)
    trouble = troubles(doctor("--send", EMAIL, "--wait", "1h"))["receipt sendgrid"]

    assert "Set NOTIFYHUB_PUBLIC_URL" in trouble


@pytest.mark.parametrize(
    ("fate", "code", "level", "words"),
    [("delivered", "", "ok", "says that it arrived"), ("undelivered", "30034", "failed", "10DLC")],
)
def test_twilio_is_asked_when_it_cannot_call_us(hub, doctor, settings, fate, code, level, words):
    settings.PUBLIC_URL = "https://notify_hub.example.com"
    hub.providers("twilio")
    hub.sandbox.fate(PHONE, fate, code=code)
    findings = doctor("--send", PHONE)

    assert levels(findings) == {
        "send twilio": "ok",
        "receipt twilio": "failed",
        "delivery twilio": level,
    }
    assert words in str(findings[-1])
    assert hub.sandbox.hooks() == []


def test_a_callback_that_is_too_long_is_not_blamed_on_the_key(hub, doctor, settings):
    settings.PUBLIC_URL += "/long" * 20
    hub.providers("vonage")

    assert "Shorten the public URL" in troubles(doctor("--send", PHONE))["receipt vonage"]
    assert troubles(doctor("providers")) == {}


def once_posted(hub, monkeypatch):
    """Doctor's wait ends as soon as the vendor's first receipt has been posted."""
    send = sending.send_test_message

    def send_and_post(*arguments):
        tried = send(*arguments)
        hub.hook(wait_for(hub.sandbox.hooks)[0])
        return tried

    monkeypatch.setattr(sending, "send_test_message", send_and_post)
    return "--wait=0s"


def test_a_message_that_the_vendor_still_holds_is_not_called_delivered(hub, doctor, monkeypatch):
    hub.sandbox.fate(EMAIL, "sent")
    trouble = troubles(doctor("--send", EMAIL, once_posted(hub, monkeypatch)))["receipt sendgrid"]

    assert trouble.startswith("warning: Receipts reach us")


def test_a_wrong_verification_key_is_told_from_silence(hub, doctor, monkeypatch, redis_client):
    other = ec.generate_private_key(ec.SECP256R1()).public_key()
    key = b64encode(other.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).decode()
    hub.providers("sendgrid", sendgrid={"webhook_public_key": key})
    trouble = troubles(doctor("--send", EMAIL, once_posted(hub, monkeypatch)))["receipt sendgrid"]

    assert "its signature is wrong" in trouble
    assert "set `webhook_public_key`" in trouble


def test_an_address_that_no_provider_serves(hub, doctor):
    hub.providers("sendgrid")
    assert "No sms provider" in troubles(doctor("--send", PHONE))["providers"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("kim@", "not an email"),
        ("2025550142", "country code"),
        ("kim", "no email"),
        ("", "no email"),
    ],
)
def test_a_mistyped_address_is_refused(run, text, words):
    ran = run("doctor", "--send", text)
    assert ran.code
    assert words in ran.err


@pytest.mark.parametrize(
    ("stage", "reply", "step", "fix"),
    [
        ("connect", "554 5.7.1 No SMTP service here", "send", "the relay admits this host"),
        ("auth", "535 5.7.8 Credentials invalid", "credentials", "Correct its `username`"),
        ("mail", "550 5.7.1 Not owned by user", "send", "Set its `from`"),
        ("rcpt", "553 5.7.1 Sender address rejected", "send", "Set its `from`"),
        ("rcpt", "550 5.7.1 Relaying denied", "send", "let this account send"),
        ("data", "554 Email address is not verified", "send", "is verified"),
    ],
)
def test_each_thing_that_a_relay_refuses_has_its_own_fix(hub, doctor, stage, reply, step, fix):
    hub.providers("smtp")
    hub.sandbox.fail("smtp", at=stage, error=reply, times=None)
    [finding] = doctor("--send", EMAIL)

    assert finding["subject"] == f"{step} smtp"
    assert reply in finding["detail"]
    assert f"trace {Delivery.objects.get().notification_id}" in finding["detail"]
    assert fix in finding["fix"]
