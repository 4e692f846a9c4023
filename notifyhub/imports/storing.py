"""Storing a batch of rows, through the same code as the API."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from django.db import transaction

from notifyhub.campaigns.lists import add_to_list
from notifyhub.imports.errors import BadRow
from notifyhub.imports.headers import Column, Record
from notifyhub.imports.matching import ADDRESSES, Matcher, addresses_in
from notifyhub.imports.report import Remark, Tally
from notifyhub.imports.rows import Row, RowReader
from preferences.consent import Origin, PreferencePatch
from preferences.models import ConsentChange, Recipient
from preferences.recipients import RecipientPatch, edit_recipients, patch_in_memory, try_edit

SOURCE = "import"


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    actor: str
    region: str = ""
    list_name: str = ""
    dry_run: bool = False
    readdresses: bool = True


@transaction.atomic
def store_batch(
    columns: Sequence[Column], records: Sequence[Record], options: Options
) -> tuple[Tally, list[Remark]]:
    by_user, refused = _rows_by_user(RowReader(columns, options.region), records)
    if not options.readdresses:
        refused += _refuse_new_addresses(by_user)
    origin = Origin(options.actor, SOURCE)
    kept: dict[int, Remark] = {}

    def edit(recipient: Recipient) -> list[ConsentChange]:
        log = []
        for row in by_user[str(recipient.external_id)]:
            patch, standing = _patch(recipient, row)
            log += patch_in_memory(recipient, patch, origin)
            if standing:
                reason = f"The user opted out of {', '.join(standing)}, and stays opted out."
                kept[row.line] = Remark(row.line, reason, row.cells, refused=False)
        return log

    edited = (try_edit if options.dry_run else edit_recipients)(by_user.keys(), edit)
    if options.list_name and by_user and not options.dry_run:
        add_to_list(options.list_name, [user.pk for user in edited.recipients.values()])
    tally = Tally(
        created=len(edited.created),
        updated=len(edited.changed),
        unchanged=len(by_user) - len(edited.created) - len(edited.changed),
        merged=len(records) - len(refused) - len(by_user),
        refused=len(refused),
        opt_outs_kept=len(kept),
    )
    return tally, sorted([*refused, *kept.values()], key=lambda remark: remark.line)


def _rows_by_user(
    reader: RowReader, records: Sequence[Record]
) -> tuple[dict[str, list[Row]], list[Remark]]:
    rows, refused = [], []
    for line, cells in records:
        try:
            rows.append(reader.read(line, cells))
        except BadRow as error:
            refused.append(Remark(line, str(error), cells))
    matcher = Matcher(rows)
    by_user = defaultdict(list)
    for row in rows:
        try:
            by_user[matcher.user_id(row)].append(row)
        except BadRow as error:
            refused.append(Remark(row.line, str(error), row.cells))
    return by_user, refused


def _refuse_new_addresses(by_user: dict[str, list[Row]]) -> list[Remark]:
    """Takes such rows out. Whoever can set a user's address can have their password reset."""
    refused = []
    for user in Recipient.objects.filter(external_id__in=by_user).values("external_id", *ADDRESSES):
        for row in by_user.pop(user["external_id"]):
            if new := [k for k, given in addresses_in(row).items() if given != user[k].lower()]:
                reason = f"You may not change the {new[0]} of an existing user. Leave it out."
                refused.append(Remark(row.line, reason, row.cells))
            else:
                by_user.setdefault(user["external_id"], []).append(row)
    return refused


def _patch(recipient: Recipient, row: Row) -> tuple[RecipientPatch, list[str]]:
    """Also names the opt-outs that the row contradicts. A file may be older than any of them."""
    patch = cast(RecipientPatch, row.profile.copy())
    if row.attributes:
        patch["attributes"] = _merged(recipient.attributes, row.attributes)
    standing = []
    preferences: PreferencePatch = {}
    if row.unsubscribed and not recipient.unsubscribed:
        preferences["unsubscribed"] = True
    elif row.unsubscribed is False and recipient.unsubscribed:
        standing.append("all marketing")
    categories: dict[str, dict[str, bool]] = {}
    for (category, channel), wanted in row.consent.items():
        current = recipient.choices.get(category, {}).get(channel)
        if wanted and current is False:
            standing.append(f"{category} by {channel}")
        elif wanted != current:
            categories.setdefault(category, {})[channel] = wanted
    if categories:
        preferences["categories"] = categories
    if preferences:
        patch["preferences"] = preferences
    return patch, standing


def _merged(stored: dict[str, Any], texts: dict[str, str]) -> dict[str, Any]:
    """A number or a boolean from the API keeps its type when the file only repeats it."""
    merged = stored | texts
    for name in stored.keys() & texts.keys():
        if (
            isinstance(stored[name], int | float)
            and json.dumps(stored[name]) == texts[name].lower()
        ):
            merged[name] = stored[name]
    return merged
