"""The list of people's runs, and the page of one."""

from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string

from notifyhub.catalog.models import Section, SequenceEntry
from notifyhub.console import audit
from notifyhub.console.admin.base import HugeTableAdmin, answer, origin
from notifyhub.console.admin.sequences import words
from notifyhub.console.admin.support.run_progress import TONES, progress_of, shown_runs
from notifyhub.delivery.history import search
from notifyhub.sequences import controls
from notifyhub.sequences.models import RunStatus, SequenceRun


@admin.register(SequenceRun)
class RunAdmin(HugeTableAdmin):
    page_template = "console/sequences/run.html"
    list_display = ["started", "sequence", "user", "standing", "why", "key"]
    list_display_links = ["started", "sequence"]
    lookups = ["recipient"]
    search_fields = ["id"]  # only so that the box is shown
    search_help_text = "Run id, user id, email or phone"
    tasks = {"stop": ["sequences.change_sequencerun"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[SequenceRun]:
        return shown_runs()

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[SequenceRun], search_term: str
    ) -> tuple[QuerySet[SequenceRun], bool]:
        if not search_term:
            return queryset, False
        if people := list(search.find_users(search_term).values_list("id", flat=True)):
            return queryset.filter(recipient__in=people), False
        try:
            return queryset.filter(pk=UUID(search_term.strip())), False
        except ValueError:
            return queryset.none(), False

    @admin.display(description="Started (UTC)")
    def started(self, run: SequenceRun) -> str:
        return f"{run.started_at:%Y-%m-%d %H:%M:%S}"

    def user(self, run: SequenceRun) -> str:
        return str(run.recipient)

    @admin.display(description="Status")
    def standing(self, run: SequenceRun) -> str:
        label = {"text": run.status, "variant": TONES.get(run.status)}
        return render_to_string("unfold/helpers/label.html", label)

    @admin.display(description="Where, or why")
    def why(self, run: SequenceRun) -> str:
        if run.status == RunStatus.WAITING:
            return f"At step {run.step + 1}"
        return f"{run.get_reason_display().capitalize()}: {run.detail}" if run.reason else "-"

    def page_context(self, request: HttpRequest, run: SequenceRun) -> dict[str, Any]:
        entries = SequenceEntry.objects.filter(section=Section.SEQUENCE, key=run.sequence)
        (progress,) = progress_of([run])
        steps = [(taken, *words.parts(taken.step)) for taken in progress.steps]
        return {
            "title": f"A run of {run.sequence}",
            "progress": progress,
            "steps": steps,
            "entry": entries.first(),
        }

    def stop_view(self, request: HttpRequest, run: SequenceRun) -> HttpResponse:
        (progress,) = progress_of([run])
        if progress.stoppable and answer(request) is None:
            question = f"Stop {run.sequence} for user {run.recipient}?"
            consequence = (
                "It takes no more steps, and its messages that have not left are cancelled. "
                f"This cannot be undone, but a later {progress.spec.start_on} starts a new run."
            )
            return self.ask(request, run, question, "Stop it", consequence, danger=True)
        if progress.stoppable:
            stopped = controls.stop(run.pk, actor := origin(request).actor)
            if (stopped.status, stopped.detail) == (RunStatus.STOPPED, actor):
                audit.record(request, "stopped sequence run", run, run.sequence)
                return self.done(request, run, "Stopped the run.")
        self.message_user(
            request, "The run has ended, so nothing is left to stop.", messages.WARNING
        )
        return redirect(self.page_of(run))
