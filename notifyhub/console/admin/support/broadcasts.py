"""The list of broadcasts, and the page with one broadcast's counts."""

import json
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from notifyhub.broadcasts.cancelling import cancel
from notifyhub.broadcasts.progress import progress_of
from notifyhub.console import audit
from notifyhub.console.admin.base import HugeTableAdmin, answer, origin
from notifyhub.console.admin.run_counts import TONES, figures_of
from notifyhub.delivery.models import Broadcast
from preferences.addresses import text_hash

CANCELLING = (
    "Messages that have not left will not be sent, and those in inboxes will be withdrawn. "
    "This cannot be undone."
)


@admin.register(Broadcast)
class BroadcastAdmin(HugeTableAdmin):
    page_template = "console/broadcast.html"
    list_display = [
        "accepted",
        "type",
        "list_name",
        "people",
        "status",
        "idempotency_key",
        "producer",
    ]
    list_display_links = ["accepted", "type"]
    list_select_related = ["run", "producer"]
    search_fields = ["id"]  # only so that the box is shown
    search_help_text = "Id, key or the name of a list"
    tasks = {"cancel": ["delivery.change_broadcast"]}

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Broadcast], search_term: str
    ) -> tuple[QuerySet[Broadcast], bool]:
        if not (text := search_term.strip()):
            return queryset, False
        if not text.isprintable():
            return queryset.none(), False
        named = Q(key_hash=text_hash(text)) | Q(list_name=text)
        with suppress(ValueError):
            named |= Q(id=UUID(text))
        return queryset.filter(named), False

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """The statuses of a whole page come from one query."""
        page = super().get_changelist_instance(request)
        page.result_list = list(page.result_list)
        for progress in progress_of(page.result_list):
            vars(progress.broadcast)["shown_status"] = progress.status
        return page

    @admin.display(description="Accepted (UTC)")
    def accepted(self, broadcast: Broadcast) -> str:
        return f"{broadcast.run.started_at:%Y-%m-%d %H:%M:%S}"

    def type(self, broadcast: Broadcast) -> str:
        return broadcast.run.type

    def status(self, broadcast: Broadcast) -> str:
        status = vars(broadcast)["shown_status"]
        label = {"text": status, "variant": TONES.get(status)}
        return render_to_string("unfold/helpers/label.html", label)

    def page_context(self, request: HttpRequest, broadcast: Broadcast) -> dict[str, Any]:
        [progress], run = progress_of([broadcast]), broadcast.run
        return {
            "title": f"Broadcast of {run.type}",
            "broadcast": broadcast,
            "run": run,
            "data": json.dumps(run.data, indent=2, ensure_ascii=False),
            "status": progress.status,
            "tone": TONES.get(progress.status),
            "progress": figures_of(progress.counts) | {"expanding": broadcast.cursor is not None},
        }

    def cancel_view(self, request: HttpRequest, broadcast: Broadcast) -> HttpResponse:
        if broadcast.cancelled_by:
            return self.done(request, broadcast, "It was cancelled already.")
        if answer(request) is None:
            question = f"Cancel this broadcast of {broadcast.run.type}?"
            return self.ask(request, broadcast, question, "Cancel it", CANCELLING)
        cancel(broadcast.pk, origin(request).actor)
        audit.record(request, "cancelled broadcast", broadcast)
        return self.done(request, broadcast, "It is cancelled. Nothing more will be sent.")
