"""The search for notifications, and the page with one notification's whole timeline."""

import json
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils import timezone

from notifyhub.campaigns.models import Campaign
from notifyhub.catalog.current import current_catalog
from notifyhub.console import audit
from notifyhub.console.admin.base import HugeTableAdmin, answer, choice_filter, origin
from notifyhub.console.admin.support import search_box, timeline
from notifyhub.console.admin.support.cancels import CancelState
from notifyhub.console.admin.support.resends import ResendForm
from notifyhub.delivery.history import lookups, search
from notifyhub.delivery.intake import resend
from notifyhub.delivery.intake.submissions import Refused
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.operations.cancel import cancel
from notifyhub.delivery.send.run_content import attach_runs

FILTERED = 50_000  # a type filter reads only this many of the newest rows, since type has no index

# The frame's sandbox stops scripts, forms and new windows. This adds that no image is fetched,
# which would count as the recipient opening the email, and that links lead to a new window.
FRAME_PRELUDE = (
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
    '<base target="_blank">'
)


@admin.register(Notification)
class NotificationAdmin(HugeTableAdmin):
    list_before_template = "console/notifications_heading.html"
    page_template = "console/notification.html"
    list_display = ["accepted", "type", "user", "outcome", "idempotency_key", "producer"]
    list_display_links = ["accepted", "type"]
    list_filter = [choice_filter("type", "type", lambda: sorted(current_catalog().types))]
    lookups = ["recipient", "digest"]
    search_fields = ["id"]  # only so that the box is shown
    search_help_text = "Id, key, order number, user id, email or phone"
    tasks = {"resend": ["delivery.add_notification"], "cancel": ["delivery.change_notification"]}

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.search_view)
        return [path("search/", view, name="delivery_notification_search"), *super().get_urls()]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"reach": FILTERED} if _filters_unaided(request) else {}
        page: HttpResponse = super().changelist_view(request, context)
        return page

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notification]:
        return lookups.with_deliveries(super().get_queryset(request))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Notification], search_term: str
    ) -> tuple[QuerySet[Notification], bool]:
        if _filters_unaided(request):
            ids = Notification.objects.order_by("-id").values_list("id", flat=True)
            for oldest in ids[FILTERED - 1 : FILTERED]:
                queryset = queryset.filter(id__gte=oldest)
        return queryset & search.search(search_term) if search_term else queryset, False

    @admin.display(description="Accepted (UTC)")
    def accepted(self, notification: Notification) -> str:
        return f"{notification.created_at:%Y-%m-%d %H:%M:%S}"

    def user(self, notification: Notification) -> str:
        return str(notification.recipient or ", ".join((notification.to or {}).values()))

    @admin.display(description="Deliveries")
    def outcome(self, notification: Notification) -> str:
        return render_to_string("console/outcome.html", {"notification": notification})

    def page_context(self, request: HttpRequest, obj: Notification) -> dict[str, Any]:
        notification = lookups.with_events(Notification.objects.all()).get(pk=obj.pk)
        attach_runs([notification])
        lines = timeline.lines_of(notification, timezone.now())
        carriers, run = lookups.carriers_of(notification), notification.run
        return {
            "notification": notification,
            "data": json.dumps(notification.data, indent=2, ensure_ascii=False),
            "attachments": notification.attachments.values_list("filename", flat=True),
            "deliveries": [
                {"line": line, "carrier": carriers.get(line.row.channel)}
                | _message(lookups.content_of(line.row))
                for line in lines
            ],
            "campaign": run and Campaign.objects.filter(pk=run.campaign_id).only("name").first(),
            "resent": resend.original_of(notification),
            "no_resend": resend.refusal_reason(notification),
            "stoppable": CancelState.of(notification).stoppable,
            "copies": lookups.with_deliveries(search.newest_first(timeline.copies_of(lines))),
        }

    def search_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        text = request.GET.get("q", "")
        results = search_box.results(request, text)
        if page := search_box.only_page(request, results):
            return redirect(page)
        context = {"title": "Search", "text": text} | results.context()
        return self.render(request, "console/search.html", context)

    def resend_view(self, request: HttpRequest, original: Notification) -> HttpResponse:
        previews = resend.preview_resend(original)
        if isinstance(previews, Refused):
            return self._not_resent(request, original, " ".join(previews.errors.values()))
        form = ResendForm(answer(request), original, previews)
        if not form.options:
            problem = "The person has no address on any of its channels."
            return self._not_resent(request, original, problem)
        if form.is_valid():
            channels, once = form.cleaned_data["channels"], form.cleaned_data["once"]
            result = resend.resend(original, channels, once, origin(request).actor)
            if not isinstance(result, Refused):
                copy = result.notification
                if not result.replayed:
                    detail = f"by {', '.join(channels)}, as {copy.id}"
                    audit.record(request, "resent notification", original, detail)
                level, words = form.outcome(copy)
                self.message_user(request, words, level)
                return redirect(self.page_of(copy))
            form.add_error(None, f"Nothing was sent. {' '.join(result.errors.values())}")
        context = {"title": f"Resend {original.type}?", "original": original} | form.context()
        return self.render(
            request, "console/resend.html", context | {"back": self.page_of(original)}
        )

    def _not_resent(self, request: HttpRequest, original: Notification, why: str) -> HttpResponse:
        self.message_user(request, f"It cannot be resent. {why}", messages.ERROR)
        return redirect(self.page_of(original))

    def cancel_view(self, request: HttpRequest, notification: Notification) -> HttpResponse:
        before = CancelState.of(notification)
        if not before.stoppable:
            words = " ".join(["Nothing is left to cancel.", *before.effects()])
            self.message_user(request, words, messages.WARNING)
            return redirect(self.page_of(notification))
        if answer(request) is None:
            question, named = f"Cancel {notification.type}?", before.effects()
            consequence = "This cannot be undone."
            return self.ask(request, notification, question, "Cancel it", consequence, named=named)
        stopped = cancel(Delivery.objects.filter(notification=notification), origin(request).actor)
        detail = f"Stopped {stopped} deliver{pluralize(stopped, 'y,ies')}."
        audit.record(request, "cancelled notification", notification, detail)
        in_time, words = CancelState.of(notification).since(before)
        self.message_user(request, words, messages.SUCCESS if in_time else messages.WARNING)
        return redirect(self.page_of(notification))


def _filters_unaided(request: HttpRequest) -> bool:
    return "type" in request.GET and not any(map(request.GET.get, ("q", "recipient", "digest")))


def _message(content: lookups.Content | None) -> dict[str, Any]:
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
