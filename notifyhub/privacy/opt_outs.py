"""Keeping a person's opt-outs by address, where they outlive the user."""

from collections.abc import Collection

from notifyhub.channels import addressed_by
from notifyhub.delivery.intake.submissions import DEVICE_CHANNELS
from notifyhub.privacy.identifying import current_addresses, held_addresses
from notifyhub.providers.routing import offered_channels
from preferences.address_kinds import CONTACT_KINDS, AddressKind, contact_kind
from preferences.addresses import address_hash
from preferences.consent import Origin, Own, opt_outs_of
from preferences.identity import Identity
from preferences.models import AddressOptOut, Category, Kind, Recipient, Scope
from preferences.suppressions import suppress, suppression

ALL_MARKETING = ""


def refusals(user: Own, channel: str) -> set[str]:
    """The categories that stay opted out at the user's addresses on this channel."""
    keys = {key for key, channels in opt_outs_of(user).items() if channel in channels}
    if user.unsubscribed and _is_in_use(user, channel):
        keys.add(ALL_MARKETING)
    if channel in DEVICE_CHANNELS or not isinstance(user, Recipient):
        return keys
    # An address has one suppression for marketing, whichever category it came from.
    marketing = Category.objects.filter(kind=Kind.MARKETING).values_list("key", flat=True)
    return {ALL_MARKETING if key in marketing else key for key in keys}


def _is_in_use(user: Own, channel: str) -> bool:
    """A channel that has no provider, and that they never chose, has nothing to stop."""
    return channel in offered_channels() or any(channel in each for each in user.choices.values())


def channels_at(address: str) -> list[str]:
    return addressed_by(contact_kind(address))


def keep_by_address(user: Recipient, identity: Identity, origin: Origin) -> None:
    """Store the user's opt-outs by address, except former addresses that another user has."""
    addresses = current_addresses(user) | (held_addresses(user) - {*identity.shared})
    in_tenants = list(user.tenant_preferences.all())
    for channel in addressed_by(*CONTACT_KINDS):
        own = [address for address in addresses if channel in channels_at(address)]
        keys = refusals(user, channel)
        if ALL_MARKETING in keys:
            terms = {"reason": "unsubscribed", "scope": Scope.MARKETING}
            suppress([suppression(channel, address, **terms) for address in own], origin)
        _keep(channel, own, keys - {ALL_MARKETING})
        for there in in_tenants:
            _keep(channel, own, refusals(there, channel), there.tenant_id)
    # A destination's token is made from the user id, under which opt-outs are kept anyway.
    tokens = list(user.devices.for_push().values_list("token", flat=True))
    for channel in addressed_by(AddressKind.DEVICE):
        _keep(channel, tokens, refusals(user, channel))
        for there in in_tenants:
            _keep(channel, tokens, refusals(there, channel), there.tenant_id)


def _keep(
    channel: str, addresses: Collection[str], categories: Collection[str], tenant: str = ""
) -> None:
    rows = [
        AddressOptOut(address_hash=key, channel=channel, category=category, tenant=tenant)
        for key in sorted(map(address_hash, addresses))
        for category in sorted(categories)
    ]
    AddressOptOut.objects.bulk_create(rows, ignore_conflicts=True)
