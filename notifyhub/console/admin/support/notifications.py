"""Did they get it? One search, and one page with the whole story."""

import json
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string

from notifyhub.catalog.current import current_catalog
from notifyhub.console.admin.base import HugeTableAdmin, choice_filter
from notifyhub.delivery import tracing
from notifyhub.delivery.models import Notification
from notifyhub.delivery.runs import attach_runs
from notifyhub.delivery.stories import Story

# The frame's sandbox stops scripts, forms and new windows. This adds that no image is fetched,
# which would count as the recipient opening the email, and that links lead to a new window.
FRAME_PRELUDE = (
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
    '<base target="_blank">'
)


@admin.register(Notification)
class NotificationAdmin(HugeTableAdmin):
    page_template = "console/notification.html"
    list_display = ["accepted", "type", "user", "outcome", "idempotency_key", "producer"]
    list_display_links = ["accepted", "type"]
    list_filter = [choice_filter("type", "type", lambda: sorted(current_catalog().types))]
    lookups = ["recipient", "digest"]
    search_fields = ["id"]  # only so that the box is shown
    search_help_text = "Id, key, user id, email or phone"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notification]:
        return tracing.with_deliveries(super().get_queryset(request))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Notification], search_term: str
    ) -> tuple[QuerySet[Notification], bool]:
        return queryset & tracing.search(search_term) if search_term else queryset, False

    @admin.display(description="Accepted (UTC)")
    def accepted(self, notification: Notification) -> str:
        return f"{notification.created_at:%Y-%m-%d %H:%M:%S}"

    def user(self, notification: Notification) -> str:
        return str(notification.recipient or ", ".join((notification.to or {}).values()))

    @admin.display(description="Deliveries")
    def outcome(self, notification: Notification) -> str:
        return render_to_string("console/outcome.html", {"notification": notification})

    def page_context(self, request: HttpRequest, obj: Notification) -> dict[str, Any]:
        notification = tracing.with_events(Notification.objects.all()).get(pk=obj.pk)
        attach_runs([notification])
        legs, carriers = Story.of(notification).deliveries, tracing.carriers_of(notification)
        return {
            "notification": notification,
            "data": json.dumps(notification.data, indent=2, ensure_ascii=False),
            "attachments": notification.attachments.values_list("filename", flat=True),
            "deliveries": [
                {"row": delivery, "leg": leg, "carrier": carriers.get(delivery.channel)}
                | _message(tracing.content_of(delivery))
                for delivery, leg in zip(notification.deliveries.all(), legs, strict=True)
            ],
        }


def _message(content: tracing.Content | None) -> dict[str, Any]:
    if content is None:
        return {}
    fields = {name: value for name, value in content.fields.items() if value or value == 0}
    html = fields.pop("html", "")
    headings_first = sorted(fields, key=lambda name: name not in ("subject", "title"))
    return {
        "fields": [(name.replace("_", " "), _as_text(fields[name])) for name in headings_first],
        "frame": html and FRAME_PRELUDE + html,  # a plain string, so the template escapes it
        "rendered_again": content.rendered_again,
    }


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
