"""Tenants, and the defaults that they give their people."""

from typing import Any

from rest_framework import serializers

from notifyhub.api.serializers.fields import CLEARABLE, OPTIONAL, JsonObject, Moment, Strict, Text
from notifyhub.api.serializers.users import Choices, QuietHoursSerializer, emptied
from notifyhub.providers.mailboxes import parse_mailbox
from preferences.consent import window_of
from preferences.models import Tenant


def _sender(text: str) -> str:
    """Only what every email adapter can send from."""
    try:
        mailbox = parse_mailbox(text)
        if text.isprintable() and mailbox.address.isascii() and not {*"<>"} & {*mailbox.name}:
            return text.strip()
    except ValueError:
        pass
    raise ValueError("Expected one address on one line, such as Acme <hello@acme.example>.")


class TenantDefaultsSerializer(Strict):
    """Merged into those stored. Null removes a default."""

    categories = Choices(required=False, help_text="Only `false` has an effect.")
    quiet_hours = QuietHoursSerializer(**OPTIONAL)

    def get_attribute(self, instance: Tenant) -> dict[str, Any]:
        window = window_of(instance)
        return {
            "categories": {key: chosen for key, chosen in instance.choices.items() if chosen},
            "quiet_hours": window and {"start": window[0], "end": window[1]},
        }


class TenantSerializer(Strict):
    """Only the fields given change; null empties one."""

    id = serializers.CharField(read_only=True)
    name = Text(**CLEARABLE)
    attributes = JsonObject(**OPTIONAL, help_text="For templates: a logo, colours.")
    email_from = Text(_sender, max_length=500, **CLEARABLE)
    preferences = TenantDefaultsSerializer(required=False)
    created_at = Moment(read_only=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return emptied(attrs)
