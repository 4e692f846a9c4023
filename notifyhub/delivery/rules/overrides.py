"""Why a person would not get a category even if they opted in, for the preference pages."""

from collections.abc import Iterable
from enum import StrEnum

from notifyhub.catalog.snapshot import Catalog
from notifyhub.channels import CHANNELS
from notifyhub.delivery.rules.consent import stopping
from notifyhub.providers.config import channel_providers
from notifyhub.providers.routing import route
from preferences.address_kinds import AddressKind
from preferences.consent import can_choose, inherited_opt_outs, is_unsubscribed, own_choice
from preferences.models import Category, Kind, Recipient, Scope, Suppression, Tenant
from preferences.suppressions import suppressions_by_address


class Cause(StrEnum):
    UNSUBSCRIBED = "unsubscribed"
    OFF_EVERYWHERE = "off_everywhere"
    NO_DEVICE = "no_device"
    NO_DESTINATION = "no_destination"
    NO_EMAIL = "no_email"
    NO_PHONE = "no_phone"
    UNVERIFIED = "unverified"
    STOP = "stop"
    ADDRESS_UNSUBSCRIBED = "address_unsubscribed"
    COMPLAINT = "complaint"
    UNDELIVERABLE = "undeliverable"
    SUPPRESSED = "suppressed"


MISSING = {
    AddressKind.DEVICE: Cause.NO_DEVICE,
    AddressKind.DESTINATION: Cause.NO_DESTINATION,
    AddressKind.EMAIL: Cause.NO_EMAIL,
    AddressKind.PHONE: Cause.NO_PHONE,
}
BY_REASON = {
    "stop": Cause.STOP,
    "complaint": Cause.COMPLAINT,
    "bounced": Cause.UNDELIVERABLE,
    "invalid_address": Cause.UNDELIVERABLE,
    "unreachable": Cause.UNDELIVERABLE,
}


class Override:
    def __init__(
        self, recipient: Recipient, catalog: Catalog, tenant: Tenant | None = None
    ) -> None:
        self.unsubscribed = is_unsubscribed(recipient, tenant)
        self.tenant, self.inherited = tenant, inherited_opt_outs(recipient) if tenant else []
        self.recipient, self.catalog = recipient, catalog
        self.platforms = {*recipient.devices.filter(active=True).values_list("platform", flat=True)}
        self.suppressions = suppressions_by_address({recipient.email, recipient.phone} - {""})

    def cause(self, category: Category, channel: str) -> Cause | None:
        if self.unsubscribed and category.kind == Kind.MARKETING:
            return Cause.UNSUBSCRIBED
        if (
            self.tenant
            and can_choose(category.kind, channel)
            and own_choice(self.recipient, category, channel, self.inherited) is False
        ):
            return Cause.OFF_EVERYWHERE
        kind = CHANNELS[channel].address
        if kind == AddressKind.INBOX:
            return None
        if platforms := CHANNELS[channel].platforms:
            return MISSING[kind] if self.platforms.isdisjoint(platforms) else None
        if not (address := getattr(self.recipient, kind)):
            return MISSING[kind]
        if kind == AddressKind.EMAIL and self._lacks_verification(category):
            return Cause.UNVERIFIED
        providers = route(channel_providers(channel), category.kind, address, None)
        entries = (entry for entry in self.suppressions[address] if entry.channel == channel)
        entry, _ = stopping(entries, category.kind, providers)
        return _cause_of(entry) if entry else None

    def causes(self, category: Category, channels: Iterable[str]) -> dict[Cause, list[str]]:
        """Each cause, with the channels that it blocks."""
        found: dict[Cause, list[str]] = {}
        for channel in channels:
            if cause := self.cause(category, channel):
                found.setdefault(cause, []).append(channel)
        return found

    def _lacks_verification(self, category: Category) -> bool:
        types = (each for each in self.catalog.types.values() if each.category.key == category.key)
        return not self.recipient.email_verified and not all(t.allow_unverified for t in types)


def _cause_of(entry: Suppression) -> Cause:
    if (entry.reason, entry.scope) == ("unsubscribed", Scope.MARKETING):
        return Cause.ADDRESS_UNSUBSCRIBED
    return BY_REASON.get(entry.reason, Cause.SUPPRESSED)
