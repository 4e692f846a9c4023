"""How far a person has come in a sequence, in words that support can pass on."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from notifyhub.catalog.sequence_spec import SequenceSpec, SequenceStep
from notifyhub.console.admin.support.timeline import clock, zone_of
from notifyhub.database.planning import reads_by_index
from notifyhub.delivery.history.loading import load
from notifyhub.delivery.models import Notification
from notifyhub.sequences.models import (
    ProductEvent,
    RunStatus,
    SequencePause,
    SequenceRun,
    StopReason,
)
from preferences.models import Recipient

TONES: dict[str, str] = {RunStatus.WAITING: "info", RunStatus.FINISHED: "success"}
LATEST_RUNS = 10
LATEST_EVENTS = 20


@dataclass(frozen=True, slots=True)
class StepTaken:
    number: int
    step: SequenceStep
    state: str  # "done", "current", or "ahead", which a run that has ended never reaches
    words: str = ""
    notification: Notification | None = None
    skipped: bool = False


class Progress:
    def __init__(
        self, run: SequenceRun, notifications: Mapping[UUID, Notification], *, paused: bool
    ) -> None:
        self.run, self.paused, self.tone = run, paused, TONES.get(run.status)
        self.spec = SequenceSpec.model_validate(run.version.definition)
        self._zone, self._now = zone_of(run.recipient), timezone.now()
        sends = {send["step"]: send for send in run.sends}
        self.steps = [
            self._taken(place, step, sends.get(place), notifications)
            for place, step in enumerate(self.spec.steps)
        ]

    @property
    def sends(self) -> list[StepTaken]:
        return [each for each in self.steps if each.step.send and each.state == "done"]

    @property
    def stoppable(self) -> bool:
        """One that has finished may still have a message that waits, as in quiet hours."""
        made = (each.notification for each in self.steps if each.notification)
        unsent = any(d.has_not_left for one in made for d in one.deliveries.all())
        return self.run.status == RunStatus.WAITING or (
            self.run.status == RunStatus.FINISHED and unsent
        )

    @property
    def started(self) -> str:
        return self._clock(self.run.started_at)

    @property
    def standing(self) -> str:
        run = self.run
        if run.status == RunStatus.WAITING:
            return f"At step {run.step + 1} of {len(self.steps)}. {self._waiting()}"
        when = self._clock(run.ended_at or self._now)
        if run.status == RunStatus.FINISHED:
            return f"Finished at {when}."
        if run.reason == StopReason.REFUSED:
            return f"Stopped at {when}, because a step's message was refused. {run.detail}"
        by = f"the event {run.detail}" if run.reason == StopReason.EVENT else run.detail
        return f"Stopped at {when} by {by}."

    @property
    def goal(self) -> str:
        met_at = self.run.goal_met_at
        return f"Met the goal at {self._clock(met_at)}." if met_at else ""

    def _waiting(self) -> str:
        if self.paused:
            return "The sequence is paused."
        wakes_at = self.run.wakes_at
        if wakes_at and wakes_at > self._now:
            return f"It waits until {self._clock(wakes_at)}."
        return "It is due now."

    def _taken(
        self,
        place: int,
        step: SequenceStep,
        send: Mapping[str, Any] | None,
        notifications: Mapping[UUID, Notification],
    ) -> StepTaken:
        if place == self.run.step and self.run.status == RunStatus.WAITING:
            return StepTaken(place + 1, step, "current", self._waiting())
        if not send:
            return StepTaken(place + 1, step, "done" if place < self.run.step else "ahead")
        when = self._clock(datetime.fromisoformat(send["at"]))
        if why := send.get("skipped"):
            cause = (
                "the person did not meet its conditions"
                if why == "where"
                else f"the last message was {why}"
            )
            return StepTaken(place + 1, step, "done", f"Skipped at {when}: {cause}.", skipped=True)
        notification = notifications.get(UUID(send["notification"]))
        gone = "" if notification else " Its record is past its retention."
        return StepTaken(place + 1, step, "done", f"Taken at {when}.{gone}", notification)

    def _clock(self, moment: datetime) -> str:
        return clock(moment, self._zone, self._now)


def shown_runs() -> QuerySet[SequenceRun]:
    """Without the starting event's data, which may hold secrets."""
    runs = SequenceRun.objects.select_related("version", "recipient")
    return runs.defer("data", "secrets", "next_start")


def progress_of(runs: Sequence[SequenceRun]) -> list[Progress]:
    if not runs:
        return []
    made = {each.id: each for each in load([id for run in runs for id in run.notification_ids])}
    paused = set(SequencePause.objects.values_list("sequence", flat=True))
    return [Progress(run, made, paused=run.sequence in paused) for run in runs]


def runs_of(person: Recipient) -> list[Progress]:
    """Those that are waiting come first, so that none is hidden by later ones that have ended."""
    # Not in order of id, or the planner could choose to walk the primary key.
    theirs = shown_runs().filter(recipient=person).order_by("-started_at")
    live = theirs.filter(status=RunStatus.WAITING)[:LATEST_RUNS]
    return progress_of([*live, *theirs.exclude(status=RunStatus.WAITING)[:LATEST_RUNS]])


def events_of(person: Recipient) -> list[tuple[ProductEvent, str]]:
    """Each with its masked data, as text."""
    theirs = ProductEvent.objects.filter(recipient=person).with_data().order_by("-occurred_at")
    with reads_by_index():
        events = list(theirs.prefetch_related("producer")[:LATEST_EVENTS])
    return [(e, json.dumps(e.data, ensure_ascii=False) if e.data else "") for e in events]
