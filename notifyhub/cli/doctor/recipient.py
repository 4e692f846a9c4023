"""What the address given to `--send` is, and which providers serve it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from notifyhub.channels import addressed_by
from notifyhub.providers.adapter import Adapter
from notifyhub.providers.routing import channel_providers, route
from preferences.address_kinds import AddressKind
from preferences.addresses import normalise_email, normalise_phone
from preferences.devices import normalise_token
from preferences.models import Device, Kind, Platform

# Vendors' tokens are far longer, and a mistyped address should not be taken for one.
TOKEN = re.compile(r"[!-~]{32,1024}")
HEX = re.compile(r"[0-9A-Fa-f]+")


@dataclass(frozen=True, slots=True)
class Address:
    kind: AddressKind
    text: str


def parse_address(text: str) -> Address:
    """Raises ValueError."""
    text = text.strip()
    if "@" in text:
        return Address(AddressKind.EMAIL, normalise_email(text))
    if TOKEN.fullmatch(text):
        return Address(AddressKind.DEVICE, text)
    if re.match(r"[+(\d]", text):
        return Address(AddressKind.PHONE, normalise_phone(text))
    raise ValueError("This is no email address, phone number or device token.")


def device_for(token: str) -> Device:
    """The registered device, or else an unsaved one. Apple's tokens are hexadecimal."""
    platform = Platform.APNS if HEX.fullmatch(token) else Platform.FCM
    usual = normalise_token(platform, token)
    known = Device.objects.filter(token__in={token, usual}).select_related("recipient").first()
    return known or Device(token=usual, platform=platform)


def providers_for(address: Address, device: Device | None) -> Sequence[Adapter]:
    """The providers that serve the address, for any kind of message. A new token fits any app."""
    providers = [each for name in addressed_by(address.kind) for each in channel_providers(name)]
    if device and not device.pk:
        return [provider for provider in providers if provider.platform == device.platform]
    serving = {p for kind in Kind.values for p in route(providers, kind, address.text, device)}
    return [provider for provider in providers if provider in serving]
