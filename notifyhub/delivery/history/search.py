"""Finding people and notifications from any text that a support agent pastes.

Each kind of match is looked up on its own index: one query with ORs would read the whole table.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar
from uuid import UUID

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast, Lower

from notifyhub.database.planning import reads_by_index
from notifyhub.delivery import sql
from notifyhub.delivery.history import search_text
from notifyhub.delivery.history.search_text import Clues
from notifyhub.delivery.history.searchable import term_hash
from notifyhub.delivery.intake.submissions import CONTACT_CHANNELS
from notifyhub.delivery.models import Delivery, Notification
from preferences.addresses import text_hash
from preferences.models import FormerAddress, Recipient

MOST_MATCHES = 1000
Key = TypeVar("Key")


class Match(StrEnum):
    """How something was found."""

    ID = "id"
    KEY = "idempotency key"
    VENDOR_ID = "vendor's id"
    FIELD = "searchable field"
    LINK = "link"
    EMAIL = "user's email"
    PHONE = "user's phone"
    TOKEN = "device token"
    USER_ID = "user id"
    ADDRESS = "sent to this address"
    FORMER_ADDRESS = "user's former address"
    PART = "searchable field, in part of the text"


@dataclass(frozen=True, slots=True)
class Found:
    clues: Clues
    users: dict[int, Match]
    named: dict[UUID, Match]  # notifications that the text itself names
    related: dict[UUID, Match]  # notifications of the users and addresses that the text names
    is_guess: bool = False

    def how(self, notification: Notification) -> Match:
        return self.named.get(notification.id) or self.related[notification.id]

    def notifications(self) -> QuerySet[Notification]:
        return newest_first([*self.named, *self.related])


def find(text: str) -> Found:
    clues = search_text.read(text)
    users, named = _users(clues), _named(clues)
    related = dict.fromkeys(_addressed(clues), Match.ADDRESS) | _of_users(users)
    if not (users or named or related):
        return _guess(clues)
    return Found(clues, users, named, {id: how for id, how in related.items() if id not in named})


def search(text: str) -> QuerySet[Notification]:
    """Notifications found by anything that names a notification, a user or an address."""
    return find(text).notifications()


def identified(text: str) -> QuerySet[Notification]:
    """Match only a notification's own identifiers: an order number may equal some user's id."""
    return newest_first(_named(search_text.read(text)))


def find_users(text: str) -> QuerySet[Recipient]:
    return Recipient.objects.filter(pk__in=_users(search_text.read(text)))


def as_addresses(text: str) -> list[str]:
    """The stored spellings of an email, or of a phone with or without its country code."""
    clues = search_text.read(text)
    return sorted(clues.addresses) or [clues.text.lower()]


def newest_first(ids: Iterable[UUID]) -> QuerySet[Notification]:
    newest = sorted(set(ids), reverse=True)[:MOST_MATCHES]
    return Notification.objects.filter(id__in=newest).order_by("-id")


def _guess(clues: Clues) -> Found:
    """Weaker matches, tried only when nothing else is found, so that they hide no good match."""
    former = FormerAddress.objects.filter(address__in=clues.addresses)
    owners = former.values_list("recipient", flat=True)[:MOST_MATCHES]
    users = dict.fromkeys(owners, Match.FORMER_ADDRESS)
    named = dict.fromkeys(_with_values(clues.numbers), Match.PART)
    related = {id: how for id, how in _of_users(users).items() if id not in named}
    return Found(clues, users, named, related, is_guess=True)


def _users(clues: Clues) -> dict[int, Match]:
    people = Recipient.objects.annotate(mail=Lower("email")).values_list("pk", flat=True)
    return _first_wins(
        (Match.LINK, people.filter(pk__in=clues.people, erased_id=None)),
        (Match.EMAIL, people.filter(mail__in=clues.addresses)[:MOST_MATCHES]),
        (Match.PHONE, people.filter(phone__in=clues.addresses)[:MOST_MATCHES]),
        (Match.TOKEN, people.filter(devices__token__in=clues.names)),
        (Match.USER_ID, people.filter(external_id__in=clues.names)),
    )


@reads_by_index()
def _named(clues: Clues) -> dict[UUID, Match]:
    notifications = Notification.objects.values_list("id", flat=True)
    owners = Delivery.objects.values_list("notification", flat=True)
    sent = owners.filter(message_id__in=clues.vendor_ids).exclude(message_id="")
    return _first_wins(
        (Match.ID, notifications.filter(id__in=clues.ids)),
        (Match.ID, owners.filter(id__in=clues.ids)),
        (Match.KEY, notifications.filter(key_hash__in=map(text_hash, clues.names))),
        (Match.VENDOR_ID, sent[:MOST_MATCHES]),
        (Match.FIELD, _with_values(clues.names | clues.addresses)),
    )


def _with_values(values: Iterable[str]) -> list[UUID]:
    hashes = list({term_hash(value) for value in values})
    return [id for (id,) in sql.run("with_terms", hashes=hashes, most=MOST_MATCHES)]


def _of_users(users: dict[int, Match]) -> dict[UUID, Match]:
    theirs = Notification.objects.filter(recipient__in=users).values_list("id", "recipient")
    # Ids sort by time. As text they have no index, so the planner cannot choose to walk one.
    newest = theirs.order_by(Cast("id", TextField()).desc())[:MOST_MATCHES]
    return {id: users[user] for id, user in newest}


def _addressed(clues: Clues) -> list[UUID]:
    sent = Delivery.objects.filter(channel__in=CONTACT_CHANNELS)
    sent = sent.annotate(to=Lower("address")).order_by("-updated_at")
    used = sql.run("addresses_used", addresses=list(clues.addresses), channels=CONTACT_CHANNELS)
    return [
        id
        for (address,) in used
        for id in sent.filter(to=address).values_list("notification", flat=True)[:MOST_MATCHES]
    ]


def _first_wins(*kinds: tuple[Match, Iterable[Key]]) -> dict[Key, Match]:
    return {key: how for how, keys in reversed(kinds) for key in keys}
