"""The dead-letter queue. Other deliveries are seen on their notification's page."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import PAGE_VAR
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize, truncatechars
from django.urls import reverse

from notifyhub.catalog.current import current_catalog
from notifyhub.console.admin.base import ReadOnlyAdmin, choice_filter, origin
from notifyhub.delivery import dead_letters, tracing
from notifyhub.delivery.filters import LOOKUPS, Filter
from notifyhub.delivery.models import Delivery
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
class DeadLetterAdmin(ReadOnlyAdmin):
    list_before_template = "console/dead_letters_heading.html"
    list_display = ["died", "type", "user", "channel", "why", "cause"]
    list_filter = [choice_filter(name, LOOKUPS[name], CHOICES[name]) for name in CHOICES]
    search_fields = ["id"]  # only so that the box is shown
    search_help_text = "Id, key, user id, email or phone"
    actions = ["replay", "discard"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        """Counting these is quick: they have an index to themselves."""
        return tracing.with_causes(dead_letters.dead_letters({}))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Delivery], search_term: str
    ) -> tuple[QuerySet[Delivery], bool]:
        if search_term:
            queryset = queryset.filter(notification__in=tracing.search(search_term))
        return queryset, False

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return self.granted(request, "change")

    def change_view(self, request: HttpRequest, object_id: str, **more: Any) -> HttpResponse:
        """The notification's page finds a delivery by its id, also once it is no longer dead."""
        found = tracing.identified(object_id).first() if self.has_view_permission(request) else None
        if found is None:
            return redirect("admin:delivery_delivery_changelist")
        page = reverse("admin:delivery_notification_change", args=[found.pk])
        return redirect(f"{page}#{object_id}")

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

    @admin.action(description="Replay", permissions=["operate"])
    def replay(self, request: HttpRequest, chosen: QuerySet[Delivery]) -> HttpResponse | None:
        consequence = (
            "Each meets the rules again, so an opt-out or an expiry still stops it. "
            "One that may or may not have been sent could arrive twice."
        )
        if question := self.unconfirmed(request, chosen, "Replay", consequence):
            return question
        replayed = dead_letters.replay(_conditions(request, chosen), origin(request).actor)
        self._report(request, "Replayed", replayed.total)
        if replayed.in_background:
            rest = f"The last {replayed.in_background:,} follow in the background."
            self.message_user(request, rest)
        return None

    @admin.action(description="Discard", permissions=["operate"])
    def discard(self, request: HttpRequest, chosen: QuerySet[Delivery]) -> HttpResponse | None:
        consequence = "A discarded delivery is never sent, and cannot be replayed."
        if question := self.unconfirmed(request, chosen, "Discard", consequence):
            return question
        discarded = dead_letters.discard(_conditions(request, chosen), origin(request).actor)
        self._report(request, "Discarded", discarded)
        return None

    def _report(self, request: HttpRequest, verb: str, count: int) -> None:
        words = f"{verb} {count:,} dead letter{pluralize(count)}."
        self.message_user(request, words, messages.SUCCESS)


def _conditions(request: HttpRequest, chosen: QuerySet[Delivery]) -> Filter:
    """Selecting all hands on the list's filter, where that says it all, and not 100,000 ids."""
    shown = {name: value for name, value in request.GET.items() if name != PAGE_VAR}
    if request.POST.get("select_across") == "1" and shown.keys() <= CHOICES.keys():
        return shown
    return {"ids": list(chosen.values_list("id", flat=True))}
