"""The dead-letter queue. Other deliveries are seen on their notification's page."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize, truncatechars
from django.urls import reverse
from django.utils import timezone

from notifyhub.console import audit
from notifyhub.console.admin.base import HugeTableAdmin, answer, choice_filter, origin, repeated
from notifyhub.console.admin.ops.causes import causes_of
from notifyhub.console.admin.ops.selections import CHOICES, Selection, narrowing
from notifyhub.console.admin.support import timeline
from notifyhub.delivery.history import lookups
from notifyhub.delivery.history.loading import load
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.delivery.operations import dead_letters
from notifyhub.delivery.statuses import Reason


@admin.register(Delivery)
class DeadLetterAdmin(HugeTableAdmin):
    list_before_template = "console/dead_letters_heading.html"
    list_display = ["died", "type", "user", "channel", "why", "cause"]
    list_filter = [choice_filter(name, name, CHOICES[name]) for name in CHOICES]
    lookups = ["tenant"]
    search_fields = ["id"]  # only so that the box is shown
    search_help_text = "Id, key, user id, email or phone"
    actions = ["replay", "discard"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Delivery]:
        """Use subqueries: with a join, a filter on a rare type would scan every notification."""
        own = Notification.objects.filter(id=OuterRef("notification_id"))
        return lookups.with_causes(dead_letters.dead_letters({})).alias(
            type=Subquery(own.values("type")),
            tenant=Subquery(own.values("tenant")),
            producer=Subquery(own.values("producer__name")),
        )

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Delivery], search_term: str
    ) -> tuple[QuerySet[Delivery], bool]:
        if search_term:
            queryset = queryset.filter(notification__in=lookups.search(search_term))
        return queryset, False

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return self.granted(request, "change")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        page: HttpResponse = super().changelist_view(request, {"title": "Dead letters"})
        context = getattr(page, "context_data", None) or {}
        if (listed := context.get("cl")) and listed.result_list:
            context["causes"] = causes_of(listed.queryset, narrowing(request))
            context["narrowed"] = bool(listed.query or listed.has_active_filters)
        return page

    def change_view(self, request: HttpRequest, object_id: str, **more: Any) -> HttpResponse:
        """Redirect to the notification, or show only this delivery if the user may not read it."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        found = next(iter(load(lookups.identified(object_id)[:1])), None)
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
        return truncatechars(lookups.cause_of(letter), 140)

    def describe(self, row: Delivery) -> str:
        return f"{self.type(row)} to {self.user(row)}, by {row.channel}"

    @admin.action(description="Replay", permissions=["operate"])
    def replay(self, request: HttpRequest, chosen: QuerySet[Delivery]) -> HttpResponse | None:
        letters = Selection.of(request, chosen)
        rules = "Each meets the rules again, so an opt-out, a cap or a pause still stops it."
        if not answer(request):
            return self._ask(request, chosen, letters, "Replay", [rules, *letters.survey.cautions])
        if self._is_as_shown(request, letters):
            actor = origin(request).actor
            replayed = dead_letters.replay(letters.conditions, actor, letters.survey.died_by)
            rest = f"The last {replayed.in_background:,} follow in the background."
            notes = [rest] * bool(replayed.in_background) + letters.survey.cautions
            self._report(request, "Replayed", replayed.total, letters, notes)
        return None

    @admin.action(description="Discard", permissions=["operate"])
    def discard(self, request: HttpRequest, chosen: QuerySet[Delivery]) -> HttpResponse | None:
        letters = Selection.of(request, chosen)
        if not answer(request):
            final = "A discarded delivery is never sent, and cannot be replayed."
            return self._ask(request, chosen, letters, "Discard", [final])
        if self._is_as_shown(request, letters):
            actor = origin(request).actor
            discarded = dead_letters.discard(letters.conditions, actor, letters.survey.died_by)
            self._report(request, "Discarded", discarded, letters, [])
        return None

    def _ask(
        self,
        request: HttpRequest,
        chosen: QuerySet[Delivery],
        letters: Selection,
        verb: str,
        consequences: list[str],
    ) -> HttpResponse | None:
        if not self._is_as_shown(request, letters):
            return None
        shown = chosen.filter(updated_at__lte=letters.survey.died_by)
        fields = [*repeated(request), *letters.fields]
        return self.unconfirmed(request, shown, verb, " ".join(consequences), repeated=fields)

    def _is_as_shown(self, request: HttpRequest, letters: Selection) -> bool:
        """Whether the selection is still what was confirmed. A late commit can add a dead
        letter.
        """
        if not letters.survey.count:
            words = "Nothing was changed: those have been replayed or discarded already."
        elif letters.survey.count > letters.shown:
            words = "Nothing was changed: more have died than the question showed. Choose again."
        else:
            return True
        self.message_user(request, words, messages.WARNING)
        return False

    def _report(
        self, request: HttpRequest, verb: str, count: int, letters: Selection, notes: list[str]
    ) -> None:
        audit.record(request, f"{verb.lower()} dead letters", detail=f"{count:,}: {letters}")
        if (gone := letters.shown - count) > 0:
            notes = [*notes, f"Replayed or discarded by someone else meanwhile: {gone:,}."]
        words = " ".join([f"{verb} {count:,} dead letter{pluralize(count)}.", *notes])
        self.message_user(request, words, messages.WARNING if notes else messages.SUCCESS)
