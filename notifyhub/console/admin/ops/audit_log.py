"""Who did what. Nobody can change it here, an administrator included."""

from contextlib import suppress

from django.contrib import admin
from django.db.models import QuerySet
from django.urls import NoReverseMatch, reverse
from django.utils.html import format_html

from notifyhub.console.admin.base import HugeTableAdmin, choice_filter
from notifyhub.console.models import AuditEntry, Staff


def _staff() -> QuerySet[Staff, str]:
    return Staff.objects.order_by("username").values_list("username", flat=True)


@admin.register(AuditEntry)
class AuditAdmin(HugeTableAdmin):
    list_display = fields = ["when", "actor", "action", "subject", "detail"]
    list_display_links = None
    list_filter = [choice_filter("actor", "actor", _staff)]
    search_fields = ["actor", "action", "detail", "=object_id"]
    search_help_text = "Who, what, or an id"
    search_advice = ""

    @admin.display(description="Time (UTC)")
    def when(self, entry: AuditEntry) -> str:
        return f"{entry.at:%Y-%m-%d %H:%M:%S}"

    def subject(self, entry: AuditEntry) -> str:
        name = entry.model.lower().replace(".", "_")
        if entry.object_id and not entry.action.startswith(("deleted", "erased", "lifted")):
            with suppress(NoReverseMatch):
                page = reverse(f"admin:{name}_change", args=[entry.object_id])
                return format_html('<a class="link" href="{}">{}</a>', page, entry.object_id)
        return entry.object_id
