"""Stopping a provider, a type or a producer during an incident, and starting it again."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from unfold import widgets

from notifyhub.console import audit
from notifyhub.console.admin.base import ReadOnlyAdmin, answer, origin
from notifyhub.delivery import pauses
from notifyhub.delivery.models import Pause, PauseScope


class PauseForm(forms.Form):
    what = forms.ChoiceField(label="What to pause", widget=widgets.UnfoldAdminSelectWidget)
    note = forms.CharField(
        label="Why", max_length=255, required=False, widget=widgets.UnfoldAdminTextInputWidget
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        groups = {
            f"{scope.label}s": {f"{scope}:{name}": name for name in pauses.names(scope)}
            for scope in PauseScope
        }
        self.fields["what"].choices = {"": "Choose…"} | groups  # type: ignore[attr-defined]


@admin.register(Pause)
class PauseAdmin(ReadOnlyAdmin):
    list_before_template = "console/pauses_heading.html"
    list_display = ["what", "note", "since", "actor"]
    list_display_links = None
    tasks = {"resume": ["delivery.delete_pause"]}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.granted(request, "add")

    def get_list_display(self, request: HttpRequest) -> list[str]:
        return [*self.list_display, *["resume"] * self.granted(request, "delete")]

    @admin.display(description="Paused")
    def what(self, pause: Pause) -> str:
        return f"{pause.get_scope_display()} {pause.name}"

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
            pause = pauses.pause(scope, name, origin(request).actor, note)
            audit.record(request, f"paused {scope}", pause, f"{name}: {note}" if note else name)
        return self.done(request, pause, f"Paused the {pause}.")

    def resume_view(self, request: HttpRequest, pause: Pause) -> HttpResponse:
        if answer(request) is None:
            consequence = "What has been waiting goes out now, unless it has expired."
            return self.ask(request, pause, f"Resume the {pause}?", "Resume", consequence)
        with transaction.atomic():
            if pauses.resume(pause.scope, pause.name):
                audit.record(request, f"resumed {pause.scope}", pause, pause.name)
        return self.done(request, pause, f"Resumed the {pause}.")

    def gone(self, request: HttpRequest) -> HttpResponse:
        self.message_user(request, "That has been resumed already.", messages.WARNING)
        return redirect(self.page_of(None))
