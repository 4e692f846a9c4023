"""Taking a person out of campaigns' chunks, which hold the addresses of the requests in flight.

Their deliveries get rows. A worker then records its outcomes there and not in compact records, so
nothing of theirs reaches the log behind an erasure's back.
"""

from collections.abc import Callable, Collection
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic_core import from_json, to_json

from notifyhub.delivery.chunks import extraction, finding, ids
from notifyhub.delivery.chunks.planning import Started
from notifyhub.delivery.models import Chunk


def take_out_person(recipient_id: int) -> None:
    _take_out([finding.Place(recipient_id)], lambda entry: _person(entry) == recipient_id)


def take_out_address(address: str) -> None:
    """Whoever the request is for, as they may have given the address up since it started."""

    def has_address(entry: Started) -> bool:
        return str(entry.address).lower() == address

    leased = Chunk.objects.exclude(leased_until=None).filter(started__icontains=address)
    places = {
        finding.Place(_person(entry), chunk.run_id, chunk.queue)
        for chunk in leased
        for entry in filter(has_address, _entries(chunk))
    }
    _take_out(places, has_address)


@transaction.atomic
def _take_out(places: Collection[finding.Place], is_theirs: Callable[[Started], bool]) -> None:
    extraction.extract(places, timezone.now())
    started = Chunk.objects.filter(id__in=finding.holding(places)).exclude(started="")
    for chunk in started.select_for_update().order_by("id"):
        kept = [e for e in _entries(chunk) if not (is_theirs(e) and e.serial in chunk.recorded)]
        chunk.started = to_json(kept).decode()
        chunk.save(update_fields=["started"])


def _entries(chunk: Chunk) -> list[Started]:
    return list(map(Started._make, from_json(chunk.started)))


def _person(entry: Started) -> int:
    return ids.recipient_of(UUID(int=entry.serial))
