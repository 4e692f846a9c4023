"""Which addresses are a person's, and who else has them."""

from collections.abc import Collection

from django.db.models import Q, QuerySet
from django.db.models.functions import Lower

from notifyhub.delivery import sql
from notifyhub.delivery.intake.submissions import CONTACT_CHANNELS
from notifyhub.delivery.models import Delivery
from preferences.identity import Identity, spellings
from preferences.models import Recipient


def identity_of(user: Recipient) -> Identity:
    addresses = held_addresses(user) | _given_addresses(user)
    every = {spelling for address in addresses for spelling in spellings(address)}
    taken = taken_addresses(every, user)
    shared = {spelling for address in taken for spelling in spellings(address)}
    return Identity(
        user_id=str(user.external_id),
        name=user.name,
        addresses=sorted(every - shared),
        shared=sorted(shared),
        tokens=list(user.devices.values_list("token", flat=True)),
    )


def current_addresses(user: Recipient) -> set[str]:
    return {user.email.lower(), user.phone} - {""}


def held_addresses(user: Recipient) -> set[str]:
    """Every address that the user's profile has had. Deliveries show any that predate its log."""
    written = _deliveries().filter(notification__recipient=user, notification__to__isnull=True)
    return {
        *current_addresses(user),
        *user.former_addresses.values_list("address", flat=True),
        *written.values_list(Lower("address"), flat=True).distinct(),
    } - {""}


def taken_addresses(addresses: Collection[str], but: Recipient | None = None) -> set[str]:
    others = users_at(addresses).exclude(pk=but.pk) if but else users_at(addresses)
    return {address for user in others for address in current_addresses(user)} & {*addresses}


def users_at(addresses: Collection[str]) -> QuerySet[Recipient]:
    users = Recipient.objects.alias(mail=Lower("email"))
    return users.filter(Q(mail__in=addresses) | Q(phone__in=addresses))


def deliveries_to(address: str) -> QuerySet[Delivery]:
    return _deliveries().alias(lowered=Lower("address")).filter(lowered=address)


def _deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(channel__in=CONTACT_CHANNELS)


def _given_addresses(user: Recipient) -> set[str]:
    """Addresses in the `to` of the user's messages, such as a new email to be confirmed.

    An address that other messages also go to is left out: it is a friend's, or shared like
    support@.
    """
    tos = user.notifications.filter(to__isnull=False).values_list("to", flat=True).distinct()
    given = {address.lower() for to in tos for address in (to or {}).values()} - {""}
    others = sql.run(
        "addresses_used_by_others", addresses=list(given), user=user.pk, channels=CONTACT_CHANNELS
    )
    return given - {address for (address,) in others}
