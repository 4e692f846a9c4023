"""The people who are notified: how to reach them, what they agreed to, and what they were sent."""

import json
from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from notifyhub.catalog.current import current_catalog
from notifyhub.console.admin.base import HugeTableAdmin
from notifyhub.delivery import tracing
from notifyhub.delivery.rules.timing import quiet_window
from preferences.addresses import address_hash
from preferences.consent import wants
from preferences.models import Category, Channel, ConsentChange, Kind, Recipient, Suppression

LATEST_NOTIFICATIONS = 10


@admin.register(Recipient)
class UserAdmin(HugeTableAdmin):
    page_template = "console/user.html"
    list_display = ["external_id", "name", "email", "phone", "locale", "timezone"]
    search_fields = ["external_id"]  # only so that the box is shown
    search_help_text = "User id, email, phone or device token"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Recipient]:
        return Recipient.objects.filter(erased_id=None)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Recipient], search_term: str
    ) -> tuple[QuerySet[Recipient], bool]:
        return queryset & tracing.find_users(search_term) if search_term else queryset, False

    def page_context(self, request: HttpRequest, obj: Recipient) -> dict[str, Any]:
        catalog = current_catalog()
        hashes = [address_hash(address) for address in (obj.email, obj.phone) if address]
        changes = ConsentChange.objects.filter(Q(recipient=obj) | Q(address_hash__in=hashes))
        latest = tracing.with_deliveries(obj.notifications.order_by("-id"))[:LATEST_NOTIFICATIONS]
        return {
            "person": obj,
            "attributes": json.dumps(obj.attributes, indent=2, ensure_ascii=False),
            "defaults": catalog.defaults,
            "quiet_hours": quiet_window(obj, catalog),
            "channels": Channel.labels,
            "preferences": [
                (category, [_consent(obj, category, channel) for channel in Channel.values])
                for category in catalog.categories.values()
            ],
            "suppressions": Suppression.objects.filter(address_hash__in=hashes).order_by("id"),
            "changes": changes.order_by("-id"),
            "notifications": latest,  # read only if the template finds the permission for it
        }


def _consent(recipient: Recipient, category: Category, channel: str) -> str:
    if category.kind == Kind.CRITICAL:
        return "Always"
    if recipient.unsubscribed and category.kind == Kind.MARKETING:
        return "No, unsubscribed"
    chosen = channel in recipient.choices.get(category.key, {})
    return f"{'Yes' if wants(recipient, category, channel) else 'No'}{', by choice' * chosen}"
