"""The one search box. It leads straight to a page when only one thing can be meant."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from notifyhub.delivery import tracing
from notifyhub.delivery.models import Notification
from preferences.addresses import address_hash
from preferences.models import Recipient, Suppression

SHOWN = 20


def matches(request: HttpRequest, text: str) -> dict[str, list[Any]]:
    """Of each kind that this staff member may see."""
    may = request.user.has_perm
    people = tracing.find_users(text).filter(erased_id=None).order_by("-id")
    hashes = [address_hash(address) for address in tracing.as_addresses(text)]
    entries = Suppression.objects.filter(address_hash__in=hashes).order_by("id")
    return {
        "people": list(people[:SHOWN]) if may("preferences.view_recipient") else [],
        "suppressions": list(entries) if may("preferences.view_suppression") else [],
        "notifications": list(tracing.with_deliveries(tracing.search(text))[:SHOWN]),
    }


def only_page(text: str, found: dict[str, list[Any]]) -> str | None:
    people: list[Recipient] = found["people"]
    notifications: list[Notification] = found["notifications"]
    if not people and len(notifications) == 1 and not found["suppressions"]:
        return reverse("admin:delivery_notification_change", args=[notifications[0].pk])
    # An order's key may equal someone's user id, and an address may have had another owner.
    if len(people) == 1 and not tracing.identified(text).exists():
        theirs = {people[0].email.lower(), people[0].phone}
        if all(each.recipient_id == people[0].pk for each in notifications) and all(
            entry.address in theirs for entry in found["suppressions"]
        ):
            return reverse("admin:preferences_recipient_change", args=[people[0].pk])
    return None
