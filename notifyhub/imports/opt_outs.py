"""Opt-outs from a file. They are stored even from a refused row, and also by address."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from notifyhub.channels import CHANNELS, addressed_by
from notifyhub.imports.matching import ADDRESSES
from notifyhub.imports.rows import Row
from notifyhub.imports.unsubscribe_columns import ALL
from preferences.address_kinds import CONTACT_KINDS, AddressKind
from preferences.addresses import address_hash
from preferences.consent import PreferencePatch
from preferences.models import AddressOptOut, Category, ConsentChange, Kind, Recipient


class OptOuts:
    """What the rows of one batch do to consent."""

    def __init__(self, by_user: dict[str, list[Row]]) -> None:
        self._categories = Category.objects.in_bulk()
        self._marketing = [c.key for c in self._categories.values() if c.kind == Kind.MARKETING]
        self._by_address: defaultdict[UUID, list[AddressOptOut]] = defaultdict(list)
        agreeing = [row for rows in by_user.values() for row in rows if any(row.consent.values())]
        if agreeing:
            stored = Recipient.objects.filter(external_id__in=by_user).values(*ADDRESSES)
            profiles = [*stored, *(row.profile for row in agreeing)]
            hashes = {address_hash(p[kind]) for p in profiles for kind in ADDRESSES if p.get(kind)}
            for opt_out in AddressOptOut.objects.filter(address_hash__in=hashes):
                self._by_address[opt_out.address_hash].append(opt_out)

    def preferences(self, row: Row, recipient: Recipient) -> tuple[PreferencePatch, list[str]]:
        """The row's preference patch, and the existing opt-outs that the row contradicts.

        Those opt-outs are kept, because the file may be older than they are.
        """
        if not (row.left or row.stays or row.consent):
            return {}, []
        upheld = []
        preferences: PreferencePatch = {}
        if ALL in row.left and not recipient.unsubscribed:
            preferences["unsubscribed"] = True
        elif row.stays and not row.left and recipient.unsubscribed:
            upheld.append("all marketing")
        refusals = {
            (key, channel): False for channel in row.left - {ALL} for key in self._marketing
        }
        categories: dict[str, dict[str, bool]] = {}
        for (key, channel), wanted in (row.consent | refusals).items():
            current = recipient.choices.get(key, {}).get(channel)
            if wanted == current:
                continue
            if wanted and (current is False or self._left_at_address(row, recipient, key, channel)):
                upheld.append(f"{key} by {channel}")
            else:
                categories.setdefault(key, {})[channel] = wanted
        if categories:
            preferences["categories"] = categories
        return preferences, upheld

    def _left_at_address(self, row: Row, recipient: Recipient, key: str, channel: str) -> bool:
        return any(
            opt_out.covers(self._categories[key], channel)
            for address in _addresses(row, recipient).values()
            for opt_out in self._by_address.get(address_hash(address), ())
        )


def only_opt_outs(row: Row) -> Row:
    """A copy of a refused row with only what is still stored: its ids and its opt-outs."""
    return Row(
        row.line,
        row.cells,
        row.user_id,
        profile={kind: row.profile[kind] for kind in ADDRESSES if kind in row.profile},
        consent={key: False for key, wanted in row.consent.items() if not wanted},
        left=row.left,
        left_elsewhere=row.left_elsewhere,
        problem=row.problem,
    )


def keep_by_address(rows: Iterable[tuple[Row, Recipient | None]]) -> None:
    """Store opt-outs by address, so that they also cover new user ids and new categories.

    A row with a user id and NotifyHub's own `unsubscribed` column applies to that user only.
    """
    keys = {
        (address_hash(address), channel)
        for row, recipient in rows
        if row.left and (row.left_elsewhere or not row.user_id)
        for channel, address in _concerned(_addresses(row, recipient), row.left).items()
    }
    opt_outs = [AddressOptOut(address_hash=key, channel=channel) for key, channel in sorted(keys)]
    AddressOptOut.objects.bulk_create(opt_outs, ignore_conflicts=True)


def free_addresses(changes: Sequence[ConsentChange], **_: object) -> None:
    """Subscribing to marketing again also ends the opt-out that is kept by address."""
    hashes: dict[str, list[UUID]] = defaultdict(list)
    for change in changes:
        user = change.recipient if change.setting == "unsubscribed" and not change.after else None
        if user and user.email_verified:  # anyone can claim an address
            addresses = _concerned(_addresses(None, user), {ALL}).values()
            hashes[change.tenant] += map(address_hash, addresses)
    for tenant, theirs in hashes.items():
        AddressOptOut.objects.filter(address_hash__in=theirs, category="", tenant=tenant).delete()


def _addresses(row: Row | None, recipient: Recipient | None) -> dict[str, str]:
    """Addresses by channel. The row's take precedence over the stored user's."""
    given = row.profile if row else {}
    return {
        channel: address
        for kind in CONTACT_KINDS
        for channel in addressed_by(kind)
        if (address := given.get(kind) or getattr(recipient, kind, ""))
    }


def _concerned(addresses: dict[str, str], channels: set[str]) -> dict[str, str]:
    """The addresses to store an opt-out under.

    An opt-out from everything uses the email if there is one, since a household may share a phone.
    """
    if ALL in channels:
        has_email = any(CHANNELS[name].address == AddressKind.EMAIL for name in addresses)
        channels = channels | {*addressed_by(AddressKind.EMAIL if has_email else AddressKind.PHONE)}
    return {channel: address for channel, address in addresses.items() if channel in channels}
