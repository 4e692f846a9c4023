"""Stopping a provider, type, producer or tenant during an incident, and starting it again."""

from functools import cache
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from unfold import widgets

from notifyhub.console import audit
from notifyhub.console.admin.base import ReadOnlyAdmin, answer, origin
from notifyhub.console.templatetags.support import lapse, moment
from notifyhub.delivery.models import Pause, PauseScope
from notifyhub.delivery.operations import pauses
from notifyhub.monitoring import waiting
from notifyhub.monitoring.waiting.summaries import held_by, held_by_alternatives
from notifyhub.providers.routing import alternatives

MOST_TENANTS = 200


class PauseForm(forms.Form):
    what = forms.ChoiceField(label="What to pause", widget=widgets.UnfoldAdminSelectWidget)
    note = forms.CharField(
        label="Why", max_length=255, required=False, widget=widgets.UnfoldAdminTextInputWidget
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        groups, chosen = {}, self["what"].value()
        for scope in PauseScope:
            keys = {f"{scope}:{name}": name for name in pauses.names(scope)}
            if scope == PauseScope.TENANT:  # any other is paused from its own page
                keys = {key: keys[key] for key in (*[*keys][:MOST_TENANTS], chosen) if key in keys}
            if keys:
                groups[f"{scope.label}s"] = keys
        self.fields["what"].choices = {"": "Choose…"} | groups  # type: ignore[attr-defined]


@admin.register(Pause)
class PauseAdmin(ReadOnlyAdmin):
    list_before_template = "console/pauses_heading.html"
    list_display_links = None
    tasks = {"resume": ["delivery.delete_pause"]}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.granted(request, "add")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        now = timezone.now()
        waits = cache(lambda: waiting.read(now))

        @admin.display(description="Waiting")
        def holding(pause: Pause) -> str:
            parts = []
            if wait := held_by(pause, waits()):
                parts.append(f"{wait.figure}, the oldest for {lapse(now - wait.since)}")
            if wait := held_by_alternatives(pause, waits()):
                parts.append(f"{wait.figure} for another provider")
            return "; ".join(parts) or "None"

        resume = ["resume"] * self.granted(request, "delete")
        return ["what", holding, "why", "since", "actor", *resume]

    @admin.display(description="Paused")
    def what(self, pause: Pause) -> str:
        return f"{pause.get_scope_display()} {pause.name}"

    @admin.display(description="Note")
    def why(self, pause: Pause) -> str:
        return format_html('<span class="verbatim">{}</span>', pause.note)

    @admin.display(description="Since (UTC)")
    def since(self, pause: Pause) -> str:
        return f"{pause.created_at:%Y-%m-%d %H:%M:%S}"

    @admin.display(description="")
    def resume(self, pause: Pause) -> str:
        page = reverse("admin:delivery_pause_resume", args=[pause.pk])
        return format_html('<a class="link" href="{}">Resume</a>', page)

    def page_of(self, obj: object) -> str:
        return reverse("admin:delivery_pause_changelist")

    def add_view(self, request: HttpRequest, *_: Any, **__: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = PauseForm(answer(request), initial={"what": request.GET.get("what")})
        if not form.is_valid():
            consequence = (
                "Its messages wait until you resume, critical ones too, and may expire meanwhile. "
                "A paused provider's messages go to the next provider, if there is one."
            )
            return self.ask(request, None, "Pause sending?", "Pause", consequence, form=form)
        scope, _colon, name = form.cleaned_data["what"].partition(":")
        note = form.cleaned_data["note"]
        with transaction.atomic():
            already = Pause.objects.filter(scope=scope, name=name).exists()
            pause = pauses.pause(scope, name, origin(request).actor, note)
            if note or not already:
                action = f"paused {scope} again" if already else f"paused {scope}"
                audit.record(request, action, pause, f"{name}: {note}" if note else name)
        if not already:
            return self.done(request, pause, f"Paused the {pause}. {_effect(pause)}")
        words = (
            f"The {pause} was paused already, by {pause.actor} at {moment(pause.created_at)} UTC."
        )
        self.message_user(request, words + " Your note was added." * bool(note), messages.WARNING)
        return redirect(self.page_of(pause))

    def resume_view(self, request: HttpRequest, pause: Pause) -> HttpResponse:
        held = _held(pause)
        if answer(request) is None:
            return self.ask(request, pause, f"Resume the {pause}?", "Resume", held)
        with transaction.atomic():
            if not pauses.resume(pause.scope, pause.name):
                return self.gone(request)
            audit.record(request, f"resumed {pause.scope}", pause, pause.name)
        return self.done(request, pause, f"Resumed the {pause}. {held}")

    def gone(self, request: HttpRequest) -> HttpResponse:
        self.message_user(request, "That has been resumed already.", messages.WARNING)
        return redirect(self.page_of(None))


def _effect(pause: Pause) -> str:
    if pause.scope != PauseScope.PROVIDER:
        return "Its messages wait."
    paused = set(Pause.objects.filter(scope=pause.scope).values_list("name", flat=True))
    if others := [other.name for other in alternatives(pause.name) if other.name not in paused]:
        return f"Its messages wait, unless {' or '.join(others)} is on their route."
    return "No other provider is left for its messages, so they wait."


def _held(pause: Pause) -> str:
    """What resuming would release, in words."""
    now, words = timezone.now(), []
    waits = waiting.read(now)
    if wait := held_by(pause, waits):
        what = "delivery has" if wait.count == 1 else "deliveries have"
        words += [
            f"{wait.figure} {what} been waiting for it, for up to {lapse(now - wait.since)}.",
            "Each goes within a minute, unless it has expired or a rule stops it.",
        ]
    if wait := held_by_alternatives(pause, waits):
        words.append(f"{wait.figure} waiting for another provider may go through it.")
    if not words:
        return "No delivery has been waiting for it."
    if others := ", ".join(map(str, Pause.objects.exclude(pk=pause.pk).order_by("id"))):
        words.append(f"Still paused: {others}.")
    return " ".join(words)
