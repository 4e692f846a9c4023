import json
from types import SimpleNamespace

import httpx
import pytest

from notifyhub.delivery.history import lookups
from notifyhub.delivery.models import Digest, Notification
from notifyhub.local.sandbox.client import SandboxClient
from tests.support.hub import everywhere

DATA = '{"text": "hi"}'


@pytest.fixture
def workers(hub, monkeypatch):
    """The send loop runs wherever the command would pause."""

    def work(_):
        hub.drain()

    monkeypatch.setattr(lookups, "time", SimpleNamespace(sleep=work))


def test_it_prints_the_id_and_a_repeated_key_sends_nothing(hub, run):
    user = hub.user()
    command = ("send", "order", user["id"], "--data", DATA, "--key", "k", "--channel", "sms")

    first, again = run(*command), run(*command)
    hub.drain()

    assert first.out == again.out == f"{Notification.objects.get().id}\n"
    assert "used before" in again.err
    assert [message.body for message in hub.sandbox.messages()] == ["Text: hi"]


def test_bad_input_is_refused_by_name_and_stores_nothing(hub, run):
    hub.catalog(strict=everywhere("orders", schema={"type": "object", "required": ["text"]}))
    user = hub.user()["id"]
    bad_data = {
        "{text: 1}": "not JSON",
        "[1]": "JSON object",
        '{"text": "a\\u0000"}': "NUL",
        '{"text": "\\ud83d"}': "surrogate",
        '{"text": NaN}': "not a number",
        json.dumps({"text": "x" * 70_000}): "64 KB",
        '{"a":' * 30 + "1" + "}" * 30: "20 levels",
        "[" * 100_000: "nested",
        "{}": "data.text",
    }
    cases = [(("strict", user, "--data", data), cause) for data, cause in bad_data.items()]
    cases += [
        (("nothing", user), "no such type"),
        (("order", "nobody"), "No such user"),
        (("order", "\udcff"), "valid text"),
        (("order", user, "--key", "k" * 256), "255"),
        (("order", user, "--timeout", "soon"), "not a duration"),
    ]

    for arguments, cause in cases:
        refused = run("send", *arguments)
        assert (refused.code, refused.out) == (1, "")
        assert cause in refused.err
    assert not Notification.objects.exists()


@pytest.mark.usefixtures("workers")
def test_waiting_succeeds_if_one_channel_took_it(hub, run):
    ran = run("send", "order", hub.user(phone=None)["id"], "--data", DATA, "--wait")

    assert ran.code == 0
    assert "apns accepted it → sent" in ran.out
    assert "skipped (no_address)" in ran.out


@pytest.mark.usefixtures("workers")
def test_waiting_exits_3_if_nothing_will_be_sent(hub, run):
    user = hub.user(preferences={"categories": {"orders": {"sms": False}}})

    ran = run("send", "order", user["id"], "--channel", "sms", "--wait")

    assert ran.code == 3
    assert "skipped (opted_out)" in ran.out


def test_waiting_exits_4_at_the_timeout_and_names_the_likely_cause(hub, run):
    ran = run("send", "order", hub.user()["id"], "--wait", "--timeout", "50ms")

    assert ran.code == 4
    assert "queued" in ran.out
    assert "Are the workers running?" in ran.err


@pytest.mark.usefixtures("workers")
def test_it_does_not_wait_for_what_is_held_past_the_timeout(hub, run):
    user = hub.user(preferences={"paused_until": "2099-01-01T00:00:00Z"})

    ran = run("send", "order", user["id"], "--wait", "--timeout", "2m")

    assert ran.code == 4
    assert "scheduled (paused) until 2099-01-01" in ran.out


def test_an_event_arrives_when_its_digest_does(hub, run):
    hub.catalog(like=everywhere("orders", channels=["push"], digest={"window": "5m"}))
    user = hub.user()
    command = ("send", "like", user["id"], "--data", DATA, "--key", "first")
    run(*command)
    hub.post("like", user)
    hub.drain()
    Digest.objects.update(closes_at="2000-01-01T00:00Z")
    hub.hurry()
    hub.drain()

    ran = run(*command, "--wait")

    assert ran.code == 0
    assert "skipped (digested)" in ran.out


def test_from_a_shell_it_waits_for_real_workers(stack):
    key = stack.run("keys", "create", "shell").stdout.strip()
    user = f"{stack.url}/api/v1/users/shell-user"
    headers = {"Authorization": f"Bearer {key}"}
    httpx.put(user, json={"email": "shell@example.com"}, headers=headers, trust_env=False)

    sent = stack.run("send", "login_code", "shell-user", "--data", '{"code": "271828"}', "--wait")

    assert sent.returncode == 0, sent.stderr
    assert "sendgrid accepted it" in sent.stdout
    (email,) = SandboxClient(stack.sandbox_url).messages(to="shell@example.com")
    assert "271828" in email.text


def test_it_takes_an_actor_and_a_tenant_that_exist(hub, run):
    sms = {"body": "{{ actor.name }} in {{ tenant.name }}"}
    hub.catalog(hello=everywhere("orders", channels=["sms"], templates={"en": {"sms": sms}}))
    hub.tenant("acme", name="Acme")
    command = ("send", "hello", hub.user()["id"], "--actor", hub.user(name="Ben")["id"])

    assert "No such tenant" in run(*command, "--tenant", "initech").err
    run(*command, "--tenant", "acme")
    hub.drain()

    assert [message.body for message in hub.sandbox.messages()] == ["Ben in Acme"]
