"""Made-up users, each with an iPhone, and the offer that they are sent."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from uuid import uuid4

from benchmarks.figures import Invalid
from benchmarks.filling import drop_indexes, in_pairs, indexed_afterwards
from benchmarks.tables import copy_row, vacuum
from notifyhub.delivery.intake.accept import accept
from notifyhub.delivery.intake.submissions import Refused, Submission
from notifyhub.producers.models import Producer
from preferences.consent import Origin
from preferences.devices import Registration
from preferences.models import Device, Recipient
from preferences.recipients import RecipientPatch, save_recipients

BATCH = 1000
STRETCH = 1_000_000  # users in one statement
ZONES = ("Europe/Madrid", "America/New_York", "Asia/Tokyo", "America/Sao_Paulo", "Asia/Kolkata")
OFFER: dict[str, Any] = {
    "category": "bench",
    "channels": ["push"],
    "templates": {
        "en": {
            "push": {
                "title": "{{ data.headline }}",
                "body": "Hi {{ user.name }}, use code {{ data.code }} by Sunday.",
                "link": "https://shop.example.com/offers/{{ data.code }}",
            }
        }
    },
}


def token(user: int) -> str:
    return hashlib.sha256(str(user).encode()).hexdigest()


def zone(user: int) -> str:
    return ZONES[user % len(ZONES)]


def offer_text(user: int) -> str:
    return f"Hi User {user}, use code SPRING{user} by Sunday."


def create_users(users: Sequence[int], more: Callable[[int], RecipientPatch] | None = None) -> None:
    def patch(user: int) -> RecipientPatch:
        own: RecipientPatch = {
            "name": f"User {user}",
            "email": f"user{user}@example.com",
            "locale": "en",
            "timezone": zone(user),
            "attributes": {"plan": "plus"},
            "devices": [Registration(token=token(user), platform="apns")],
        }
        return own | more(user) if more else own

    for batch in _batches(users):
        save_recipients([(str(user), patch(user)) for user in batch], Origin("bench", "api"))


def copy_users(users: range) -> None:
    """In SQL, since the API would take longer than a campaign to them. Each has `attributes.n`."""
    if not users.start:
        create_users([0], lambda _: {"attributes": {"n": 0}, "phone": "+12022000000"})
    numbers = f"generate_series({max(users.start, 1)}, {users.stop - 1}) AS n"
    own = {
        "external_id": "n",
        "name": "'User ' || n",
        "email": "'user' || n || '@example.com'",
        "phone": "'+1202' || 2000000 + n",
        "attributes": "jsonb_build_object('n', n)",
    }
    last = Recipient.objects.latest("id").pk
    device = {"recipient_id": "owner", "token": "encode(sha256(n::bytea), 'hex')"}
    owners = f"SELECT id AS owner, external_id AS n FROM preferences_recipient WHERE id > {last}"

    def fill(models: tuple[Recipient, Device]) -> None:
        copy_row(models[0], own, numbers)
        copy_row(models[1], device, f"({owners} ORDER BY id) AS owners")

    with indexed_afterwards(Recipient._meta.db_table, Device._meta.db_table):
        in_pairs(fill, [(Recipient.objects.earliest("id"), Device.objects.earliest("id"))])
    vacuum(Recipient, Device)


def add_addressless(count: int) -> None:
    """The last users to be made. From then on only ids are indexed: a campaign needs no more."""
    model, first = Recipient.objects.earliest("id"), Recipient.objects.latest("id").pk + 1
    own = {"id": "n", "external_id": "'none-' || n", "attributes": "'{}'"}
    own |= dict.fromkeys(("name", "email", "phone"), "''")

    def fill(start: int) -> None:
        last = min(start + STRETCH, first + count) - 1
        copy_row(model, own, f"(SELECT generate_series({start}, {last}) AS n) AS numbers")

    drop_indexes(Recipient._meta.db_table)
    in_pairs(fill, range(first, first + count, STRETCH))
    vacuum(Recipient)


def queue_offers(users: Sequence[int]) -> None:
    """Through the function behind the batch API. The catalog must have `OFFER` as `offer`."""
    producer = Producer.objects.get()
    for batch in _batches(users):
        for result in accept(producer, [_offer(user) for user in batch]):
            if isinstance(result, Refused):
                raise Invalid(f"An offer was refused: {result.errors}")


def _offer(user: int) -> Submission:
    data = {"headline": "Spring sale", "code": f"SPRING{user}"}
    return Submission(type="offer", idempotency_key=uuid4().hex, user_id=str(user), data=data)


def _batches(users: Sequence[int]) -> Iterator[Sequence[int]]:
    return (users[start : start + BATCH] for start in range(0, len(users), BATCH))
