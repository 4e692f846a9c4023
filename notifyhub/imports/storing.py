"""Storing a batch of rows, through the same code as the API."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from django.db import transaction

from notifyhub.campaigns.lists import add_to_list
from notifyhub.imports.columns import Column
from notifyhub.imports.erasure import ERASED, is_left_out
from notifyhub.imports.errors import BadRow
from notifyhub.imports.headers import Record
from notifyhub.imports.matching import ADDRESSES, Matcher, addresses_in
from notifyhub.imports.opt_outs import OptOuts, keep_by_address, only_opt_outs
from notifyhub.imports.report import Remark, Tally
from notifyhub.imports.rows import Row, RowReader
from preferences.consent import Origin
from preferences.models import ConsentChange, Recipient
from preferences.recipients import RecipientPatch, edit_recipients, patch_in_memory, try_edit

SOURCE = "import"
ByUser = defaultdict[str, list[Row]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    actor: str
    region: str = ""
    list_name: str = ""
    dry_run: bool = False
    readdresses: bool = True
    all_left: bool = False  # everyone in the file has opted out
    erased: frozenset[str] = frozenset()  # hashes of people who were erased since the upload


@transaction.atomic
def store_batch(
    columns: Sequence[Column], records: Sequence[Record], options: Options
) -> tuple[Tally, list[Remark]]:
    reader = RowReader(columns, options.region, options.all_left)
    rows = [reader.read(line, cells) for line, cells in records]
    erased = {row.line: row for row in rows if options.erased and is_left_out(row, options.erased)}
    rows = [row for row in rows if row.line not in erased]
    matcher = Matcher(rows)
    by_user = _match(rows, matcher)
    if not options.readdresses:
        _refuse_new_addresses(by_user)
    accepted = set(by_user)
    refused = [row for row in rows if row.problem]
    for row in refused:
        for user_id in matcher.everyone_meant(row) if row.opts_out else ():
            by_user[user_id].append(only_opt_outs(row))
    origin, opt_outs = Origin(options.actor, SOURCE), OptOuts(by_user)
    kept: dict[int, Remark] = {}

    def edit(recipient: Recipient) -> list[ConsentChange]:
        log = []
        for row in by_user[str(recipient.external_id)]:
            patch = _profile(recipient, row)
            preferences, upheld = opt_outs.preferences(row, recipient)
            if preferences:
                patch["preferences"] = preferences
            log += patch_in_memory(recipient, patch, origin)
            if upheld:
                reason = f"The user opted out of {', '.join(upheld)}, and stays opted out."
                kept[row.line] = Remark(row.line, reason, row.cells, refused=False)
        return log

    edited = (try_edit if options.dry_run else edit_recipients)(by_user.keys(), edit)
    if not options.dry_run:
        about = [(row, edited.recipients[name]) for name in by_user for row in by_user[name]]
        keep_by_address([*about, *((row, None) for row in (*refused, *erased.values()))])
        if options.list_name and accepted:
            add_to_list(options.list_name, [edited.recipients[name].pk for name in accepted])
    created = sum(user.external_id in accepted for user in edited.created)
    updated = sum(user.external_id in accepted for user in edited.changed)
    tally = Tally(
        created=created,
        updated=updated,
        unchanged=len(accepted) - created - updated,
        merged=len(rows) - len(refused) - len(accepted),
        refused=len(refused) + len(erased),
        opt_outs_kept=len(kept),
        opted_out=sum(row.opts_out and _names_someone(row) for row in rows),
    )
    remarks = [*map(_refusal, refused), *kept.values(), *(Remark(n, ERASED, []) for n in erased)]
    return tally, sorted(remarks, key=lambda remark: remark.line)


def _match(rows: Sequence[Row], matcher: Matcher) -> ByUser:
    by_user = ByUser(list)
    for row in rows:
        try:
            if not row.problem:
                by_user[matcher.user_id(row)].append(row)
        except BadRow as error:
            row.problem = str(error)
    return by_user


def _refuse_new_addresses(by_user: ByUser) -> None:
    """Refuse rows that change an existing user's address, which would allow a password reset."""
    for user in Recipient.objects.filter(external_id__in=by_user).values("external_id", *ADDRESSES):
        for row in by_user.pop(user["external_id"]):
            if new := [k for k, given in addresses_in(row).items() if given != user[k].lower()]:
                row.problem = f"You may not change the {new[0]} of an existing user. Leave it out."
            else:
                by_user[user["external_id"]].append(row)


def _refusal(row: Row) -> Remark:
    reason = row.problem
    if row.opts_out and _names_someone(row):
        reason += " Its opt-out counts all the same."
    elif row.opts_out:
        reason += " Its opt-out was not stored, since it names nobody."
    return Remark(row.line, reason, row.cells)


def _names_someone(row: Row) -> bool:
    return bool(row.user_id or addresses_in(row))


def _profile(recipient: Recipient, row: Row) -> RecipientPatch:
    if row.problem and (recipient.pk or recipient.email or recipient.phone):
        return {}  # a refused row sets addresses only on a user created for its opt-out
    patch = cast(RecipientPatch, row.profile.copy())
    if row.name_parts and not recipient.name:
        patch.setdefault("name", row.joined_name)
    if row.attributes:
        patch["attributes"] = _merged(recipient.attributes, row.attributes)
    return patch


def _merged(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A number or a boolean from the API keeps its type when the file only repeats it."""
    merged = stored | given
    for name in stored.keys() & given.keys():
        is_typed = isinstance(stored[name], int | float)
        if is_typed and json.dumps(stored[name]) == str(given[name]).lower():
            merged[name] = stored[name]
    return merged
