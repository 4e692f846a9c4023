"""The one search box. It leads straight to a page when only one thing can be meant."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpRequest
from django.urls import reverse

from notifyhub.console.admin.support.summaries import Summary, summarise
from notifyhub.database import replica
from notifyhub.delivery.history import search
from notifyhub.delivery.history.loading import load
from notifyhub.delivery.history.search import Found, Match
from notifyhub.delivery.models import Broadcast
from preferences.models import Recipient, Suppression
from preferences.suppressions import spelt_out

SHOWN = 20  # of each list


@dataclass(frozen=True, slots=True)
class Results:
    """Search results, limited to the kinds that this staff member may see."""

    found: Found
    people: list[Recipient]
    suppressions: list[Suppression]
    broadcasts: list[tuple[Broadcast, Match]]
    named: list[Summary]
    related: list[Summary]

    def context(self) -> dict[str, Any]:
        found, lists = self.found, {"Notifications": self.named}
        lists["Sent to that user or address"] = self.related
        return {
            "found": any((self.people, self.suppressions, self.broadcasts, *lists.values())),
            "people": [(person, found.users[person.pk]) for person in self.people],
            "suppressions": self.suppressions,
            "broadcasts": self.broadcasts,
            "lists": [
                (title, [(row, found.how(row.notification)) for row in rows])
                for title, rows in lists.items()
                if rows
            ],
            "more": max(len(found.named), len(found.related)) > SHOWN,
        }


@replica.reading()
def results(request: HttpRequest, text: str) -> Results:
    may, found = request.user.has_perm, search.find(text)
    people = Recipient.objects.filter(pk__in=found.users).order_by("-id")
    entries = spelt_out(found.clues.addresses)
    named, related = (
        summarise(load(search.newest_first(ids)[:SHOWN])) for ids in (found.named, found.related)
    )
    return Results(
        found,
        list(people[:SHOWN]) if may("preferences.view_recipient") else [],
        entries if may("preferences.view_suppression") else [],
        list(found.broadcasts.items()) if may("delivery.view_broadcast") else [],
        named,
        related,
    )


def only_page(request: HttpRequest, shown: Results) -> str | None:
    if shown.found.is_guess or shown.broadcasts:
        return None
    rows = shown.named + shown.related
    if len(rows) == 1 and not (shown.found.users or shown.suppressions):
        return reverse("admin:delivery_notification_change", args=[rows[0].notification.pk])
    if len(shown.people) != 1 or shown.named or not _is_all_theirs(shown, shown.people[0]):
        return None
    person, text = shown.people[0], shown.found.clues.text
    if shown.found.users[person.pk] == Match.USER_ID:
        # "#5502" is likelier an order whose type has no searchable fields than user 5502.
        if str(person).casefold().split() != text.casefold().split():
            return None
        if text.isdigit():
            messages.info(request, f"{text} is this user's id. It matches nothing else.")
    return reverse("admin:preferences_recipient_change", args=[person.pk])


def _is_all_theirs(shown: Results, person: Recipient) -> bool:
    """An address may have had another owner, and a national number fits several countries."""
    theirs = {person.email.lower(), person.phone}
    return all(entry.address in theirs for entry in shown.suppressions) and all(
        each.recipient_id == person.pk
        or (not each.recipient_id and theirs & {to.lower() for to in (each.to or {}).values()})
        for each in (row.notification for row in shown.related)
    )
