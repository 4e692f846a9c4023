"""The dead-letter queue. Other deliveries are seen on their notification's page."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import PAGE_VAR
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize, truncatechars
from django.urls import reverse
from django.utils import timezone

from notifyhub.catalog.current import current_catalog
from notifyhub.console import audit
from notifyhub.console.admin.base import HugeTableAdmin, choice_filter, origin
from notifyhub.console.admin.ops.causes import causes_of
from notifyhub.console.admin.support import timeline
from notifyhub.delivery import dead_letters, tracing
from notifyhub.delivery.filters import Filter
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.statuses import Reason
from notifyhub.delivery.stories import DEATHS
from notifyhub.producers.models import Producer
from notifyhub.providers.config import configured_providers
from preferences.models import Channel

CHOICES = {
    "reason": lambda: DEATHS,
    "channel": lambda: Channel.values,
    "type": lambda: sorted(current_catalog().types),
    "provider": lambda: [provider.name for provider in configured_providers()],
    "producer": lambda: Producer.objects.order_by("name").values_list("name", flat=True),
}


@admin.register(Delivery)
class DeadLetterAdmin(HugeTableAdmin):
    list_before_template = "console/dead_letters_heading.html"
    list_display = ["died", "type", "user", "channel", "why", "cause"]
    list_filter = [choice_filter(name, name, CHOICES[name]) for name in CHOICES]
    search_fields = ["id"]  # only so that the box is shown
    search_help_text = "Id, key, user id, email or phone"
    actions = ["replay", "discard"]
    nouns = ("dead letter", "dead letters")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        """Filtered by a join, a rare type would be sought through every notification."""
        own = Notification.objects.filter(id=OuterRef("notification_id"))
        return tracing.with_causes(dead_letters.dead_letters({})).alias(
            type=Subquery(own.values("type")), producer=Subquery(own.values("producer__name"))
        )

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Delivery], search_term: str
    ) -> tuple[QuerySet[Delivery], bool]:
        if search_term:
            queryset = queryset.filter(notification__in=tracing.search(search_term))
        return queryset, False

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return self.granted(request, "change")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        page: HttpResponse = super().changelist_view(request, extra_context)
        context = getattr(page, "context_data", None) or {}
        if (listed := context.get("cl")) and listed.result_list:
            context["causes"] = causes_of(listed.queryset)
            context["narrowed"] = bool(listed.query or listed.has_active_filters)
        return page

    def change_view(self, request: HttpRequest, object_id: str, **more: Any) -> HttpResponse:
        """Its notification's page or, for one who may not read messages, its own story alone."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        found = tracing.with_events(tracing.identified(object_id)).first()
        if found and request.user.has_perm("delivery.view_notification"):
            page = reverse("admin:delivery_notification_change", args=[found.pk])
            return redirect(f"{page}#{object_id}")
        for line in timeline.lines_of(found, timezone.now()) if found else []:
            if str(line.row.id) == object_id:
                context = {"title": "Dead letter", "original": line.row, "line": line}
                return self.render(request, "console/dead_letter.html", context)
        return redirect("admin:delivery_delivery_changelist")

    @admin.display(description="Died (UTC)")
    def died(self, letter: Delivery) -> str:
        return f"{letter.updated_at:%Y-%m-%d %H:%M:%S}"

    def type(self, letter: Delivery) -> str:
        return letter.notification.type

    def user(self, letter: Delivery) -> str:
        return str(letter.notification.recipient or letter.address)

    @admin.display(description="Reason")
    def why(self, letter: Delivery) -> str:
        return Reason(letter.reason).label.capitalize()

    def cause(self, letter: Delivery) -> str:
        return truncatechars(tracing.cause_of(letter), 140)

    def describe(self, row: Delivery) -> str:
        return f"{self.type(row)} to {self.user(row)}, by {row.channel}"

    @admin.action(description="Replay", permissions=["operate"])
    def replay(self, request: HttpRequest, chosen: QuerySet[Delivery]) -> HttpResponse | None:
        consequence = (
            "Each meets the rules again, so an opt-out or an expiry still stops it. "
            "One that may or may not have been sent could arrive twice."
        )
        if question := self.unconfirmed(request, chosen, "Replay", consequence):
            return question
        conditions = _conditions(request, chosen)
        replayed = dead_letters.replay(conditions, origin(request).actor)
        self._report(request, "Replayed", replayed.total, conditions)
        if replayed.in_background:
            rest = f"The last {replayed.in_background:,} follow in the background."
            self.message_user(request, rest)
        return None

    @admin.action(description="Discard", permissions=["operate"])
    def discard(self, request: HttpRequest, chosen: QuerySet[Delivery]) -> HttpResponse | None:
        consequence = "A discarded delivery is never sent, and cannot be replayed."
        if question := self.unconfirmed(request, chosen, "Discard", consequence):
            return question
        conditions = _conditions(request, chosen)
        discarded = dead_letters.discard(conditions, origin(request).actor)
        self._report(request, "Discarded", discarded, conditions)
        return None

    def _report(self, request: HttpRequest, verb: str, count: int, conditions: Filter) -> None:
        which = ", ".join(f"{name} {value}" for name, value in conditions.items()) or "all"
        detail = f"{count:,}: {'a selection' if 'ids' in conditions else which}"
        audit.record(request, f"{verb.lower()} dead letters", detail=detail)
        words = f"{verb} {count:,} dead letter{pluralize(count)}."
        self.message_user(request, words, messages.SUCCESS)


def _conditions(request: HttpRequest, chosen: QuerySet[Delivery]) -> Filter:
    """Selecting all hands on the list's filter, where that says it all, and not 100,000 ids."""
    shown = {name: value for name, value in request.GET.items() if name != PAGE_VAR}
    if request.POST.get("select_across") == "1" and shown.keys() <= CHOICES.keys():
        return shown
    return {"ids": list(chosen.values_list("id", flat=True))}
