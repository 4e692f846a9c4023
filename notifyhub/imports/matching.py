"""Which user a row is about, when it has no user id."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import connection, transaction

from notifyhub.imports.errors import BadRow
from notifyhub.imports.rows import Row

ADDRESSES = ("email", "phone")
_OWNERS = """
    SET LOCAL enable_seqscan = off; -- statistics lag behind an import, and would scan every batch
    SELECT external_id, lower(email), phone FROM preferences_recipient
    WHERE external_id IS NOT NULL AND (
        lower(email) = ANY(%(email)s::text[]) OR phone = ANY(%(phone)s::text[])
        OR external_id = ANY(%(email)s::text[] || %(phone)s::text[])
    )
"""


class Matcher:
    """Finds the owners of a batch's addresses, as if each earlier row were already stored."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._owners: defaultdict[str, set[str]] = defaultdict(set)
        self._addresses: dict[tuple[str, str], str] = {}
        unnamed = [addresses_in(row) for row in rows if row.user_id is None]
        self._is_needed = bool(unnamed)
        self._stored: defaultdict[str, set[str]] = defaultdict(set)
        if unnamed:
            wanted = {
                kind: [found[kind] for found in unnamed if kind in found] for kind in ADDRESSES
            }
            for user_id, email, phone in _find_owners(wanted):
                self._note(user_id, {"email": email, "phone": phone})
                for address in (email, phone):
                    self._stored[address].add(user_id)

    def user_id(self, row: Row) -> str:
        if row.user_id and not self._is_needed:
            return row.user_id
        addresses = addresses_in(row)
        user_id = row.user_id or self._owner(addresses) or self._new_id(addresses)
        self._note(user_id, addresses)
        return user_id

    def everyone_meant(self, row: Row) -> set[str]:
        """The ids of the users that a refused row's opt-out applies to.

        An unknown address gets a new user only for a category's opt-out. Others are stored by
        address.
        """
        if row.user_id:
            return {row.user_id}
        address = next(iter(addresses_in(row).values()), None)
        if address is None:
            return set()
        return self._stored[address] or ({address} if False in row.consent.values() else set())

    def _owner(self, addresses: dict[str, str]) -> str | None:
        for kind, address in addresses.items():
            owners = self._owners.get(address, ())
            if len(owners) > 1:
                raise BadRow(
                    f"{len(owners):,} users have the {kind} {address}. "
                    "Add a user_id column to say which is meant."
                )
            for owner in owners:
                # Two people who share a phone must not become one.
                theirs = self._addresses.get((owner, "email"))
                if theirs and addresses.get("email", theirs) != theirs:
                    raise BadRow(
                        f"The phone {address} belongs to the user {owner}, who has another email. "
                        "Add a user_id column to say whether they are the same person."
                    )
                return owner
        return None

    def _new_id(self, addresses: dict[str, str]) -> str:
        kind, address = next(iter(addresses.items()))
        if self._addresses.get((address, kind)):
            raise BadRow(
                f"The user {address} now has another {kind}. "
                "Add a user_id column to say whether they are the same person."
            )
        return address

    def _note(self, user_id: str, addresses: dict[str, str]) -> None:
        for kind, address in addresses.items():
            if former := self._addresses.get((user_id, kind)):
                self._owners[former].discard(user_id)
            self._addresses[user_id, kind] = address
            self._owners[address].add(user_id)


def addresses_in(row: Row) -> dict[str, str]:
    return {kind: row.profile[kind].lower() for kind in ADDRESSES if kind in row.profile}


@transaction.atomic(savepoint=False)
def _find_owners(wanted: dict[str, list[str]]) -> list[tuple[str, str, str]]:
    with connection.cursor() as cursor:
        cursor.execute(_OWNERS, wanted)
        owners: list[tuple[str, str, str]] = cursor.fetchall()
        cursor.execute("RESET enable_seqscan")
    return owners
