"""Code written for 0.1.0 runs in today's send path."""

import pytest
import yaml

from notifyhub.delivery import rules
from notifyhub.providers.config import configured_providers
from tests.compatibility import released_extensions


@pytest.fixture
def texter(hub, settings, tmp_path):
    """The only provider. It speaks to the sandbox's Vonage."""
    vonage = hub.sandbox.options("vonage")
    entry = {key: vonage[key] for key in ("url", "api_key", "api_secret", "from")}
    file = tmp_path / "texter.yaml"
    file.write_text(yaml.safe_dump({"sms": [entry | {"name": "texter", "adapter": "texter"}]}))
    settings.ADAPTERS = settings.ADAPTERS | {"texter": f"{released_extensions.__name__}.Texter"}
    settings.PROVIDERS_FILE = str(file)
    return configured_providers()[0]


def test_an_adapter_sends_and_its_outcomes_are_recorded(hub, texter):
    user = hub.user()

    sent = hub.send("order", user, "sms")
    hub.sandbox.fail("vonage", error="6")
    refused = hub.send("order", user, "sms")

    [text] = hub.sandbox.messages("vonage")
    assert (text.to, text.body) == (user["phone"], "Text: hi (by Texter)")
    assert (sent["status"], sent["provider"]) == ("sent", "texter")
    assert sent["message_id"] == text.message_id
    assert refused["status"] == "failed"
    assert texter.check_credentials().result == "accepted"


def test_a_rule_skips_holds_and_lets_go(hub, monkeypatch):
    monkeypatch.setattr(rules, "RULES", (*rules.RULES, released_extensions.texts_by_plan))
    users = [hub.user(attributes={"plan": plan}) for plan in ("free", "trial", "plus")]

    deliveries = [hub.send("order", user, "sms") for user in users]

    assert [(each["status"], each["reason"]) for each in deliveries] == [
        ("skipped", "opted_out"),
        ("scheduled", "paused"),
        ("sent", None),
    ]
    assert [text.to for text in hub.sandbox.messages()] == [users[2]["phone"]]
