"""Whether an edit of the catalog would send to people who have said no, and to how many."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet
from django.db.models.fields.json import KeyTransform
from django.template.defaultfilters import pluralize

from notifyhub.catalog.entries import Entries, Name
from notifyhub.catalog.models import Section
from preferences.consent import wants
from preferences.models import (
    Category,
    Channel,
    Kind,
    Recipient,
    Scope,
    Suppression,
    TenantPreferences,
)

# From the kind that ignores every opt-out to the one that obeys them all.
BINDING: list[str] = [Kind.CRITICAL, Kind.TRANSACTIONAL, Kind.MARKETING]


@dataclass(frozen=True, slots=True)
class ConsentOverride:
    opted_out: int  # people
    never_opted_in: int
    suppressed: int  # addresses

    def __str__(self) -> str:
        total = self.opted_out + self.suppressed
        words = f"overrule {total:,} opt-out{pluralize(total)}"
        if self.suppressed:
            words += f" ({self.suppressed:,} on the suppression list)"
        if count := self.never_opted_in:
            words += f" and reach {count:,} {pluralize(count, 'person,people')} who never opted in"
        return words


def consent_override(before: Entries, after: Entries, name: Name) -> ConsentOverride | None:
    """The opt-outs that a change to one entry would override, or None.

    A looser rule is reported even if it affects nobody yet.
    """
    if name not in before or name[0] not in (Section.CATEGORY, Section.TYPE):
        return None
    old, new = _category(before, name), _category(after, name)
    channels = _channels(after, name)
    is_looser = BINDING.index(new.kind) < BINDING.index(old.kind) or any(
        wants(None, new, channel) and not wants(None, old, channel) for channel in channels
    )
    if old.key == new.key and not is_looser:
        return None
    opted_out, never_opted_in = _people(
        Recipient.objects.filter(erased_id=None), old, new, channels
    )
    in_tenants = TenantPreferences.objects.filter(recipient__erased_id=None, tenant__live=True)
    opted_out += _people(in_tenants, old, new, channels)[0]
    found = ConsentOverride(opted_out, never_opted_in, _suppressed(old, new, channels))
    return found if is_looser or found.opted_out or found.never_opted_in else None


def _category(catalog: Entries, name: Name) -> Category:
    section, key = name
    if section == Section.TYPE:
        key = catalog[name]["category"]
    entry = catalog[Section.CATEGORY, key]
    return Category(key=key, kind=entry["kind"], opt_in=entry.get("opt_in", []))


def _channels(catalog: Entries, name: Name) -> list[str]:
    if name[0] == Section.CATEGORY:
        return list(Channel.values)
    steps = catalog[name].get("fallback", ())
    return [*catalog[name]["channels"], *(step["channel"] for step in steps)]


def _people(
    rows: QuerySet[Any], old: Category, new: Category, channels: list[str]
) -> tuple[int, int]:
    """Count opted-out and never-opted-in people, applying `wants` once to each group of alike
    choices.
    """
    groups = rows.values_list(
        "unsubscribed", *(KeyTransform(one.key, "choices") for one in (old, new))
    ).annotate(Count("pk"))
    opted_out = never_opted_in = 0
    for unsubscribed, of_old, of_new, count in groups:
        choices = {old.key: of_old or {}, new.key: of_new or {}}
        person = Recipient(unsubscribed=unsubscribed, choices=choices)
        gained = {c for c in channels if wants(person, new, c) and not wants(person, old, c)}
        left_all = unsubscribed and old.kind == Kind.MARKETING
        if gained and (left_all or gained & choices[old.key].keys()):
            opted_out += count
        elif gained:
            never_opted_in += count
    return opted_out, never_opted_in


def _suppressed(old: Category, new: Category, channels: list[str]) -> int:
    if old.kind != Kind.MARKETING or new.kind == Kind.MARKETING:
        return 0
    entries = Suppression.objects.filter(channel__in=channels)
    for_all = entries.filter(scope=Scope.ALL).values("address_hash")
    return entries.filter(scope=Scope.MARKETING).exclude(address_hash__in=for_all).count()
