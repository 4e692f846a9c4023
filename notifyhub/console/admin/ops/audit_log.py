"""The audit log's page. It is read-only, even for administrators."""

from contextlib import suppress
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html

from notifyhub.console.admin.base import HugeTableAdmin, choice_filter
from notifyhub.console.models import AuditEntry, Staff

GONE = ("deleted", "erased", "lifted", "paused", "resumed")


def _staff() -> QuerySet[Staff, str]:
    return Staff.objects.order_by("username").values_list("username", flat=True)


@admin.register(AuditEntry)
class AuditAdmin(HugeTableAdmin):
    fields = ["when", "actor", "action", "model", "object_id", "detail"]
    list_display_links = None
    list_filter = [choice_filter("actor", "actor", _staff)]
    search_fields = ["actor", "action", "detail", "=object_id"]
    search_help_text = "Who, what, or an id"
    search_advice = ""

    @admin.display(description="Time (UTC)")
    def when(self, entry: AuditEntry) -> str:
        return f"{entry.at:%Y-%m-%d %H:%M:%S}"

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        def subject(entry: AuditEntry) -> str:
            """A link, if the row should still be there and this reader may open it."""
            app, _, model = entry.model.lower().partition(".")
            name = f"{model} {entry.object_id}"
            if request.user.has_perm(f"{app}.view_{model}") and not entry.action.startswith(GONE):
                with suppress(NoReverseMatch):
                    page = reverse(f"admin:{app}_{model}_change", args=[entry.object_id])
                    return format_html('<a class="link" href="{}">{}</a>', page, name)
            return name

        return ["when", "actor", "action", subject, "detail"]
