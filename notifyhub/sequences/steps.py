"""Taking the next step of some due runs, in one transaction and a constant number of queries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from notifyhub.core.ids import time_of
from notifyhub.database import instances
from notifyhub.delivery.intake.accept import accept
from notifyhub.delivery.intake.submissions import Refused, Submission
from notifyhub.producers.models import Producer
from notifyhub.sequences import people, sql, starts, stopping, waits
from notifyhub.sequences.changes import Changes
from notifyhub.sequences.definitions import current_definitions
from notifyhub.sequences.erasure import ERASURE
from notifyhub.sequences.models import SequenceRun, StopReason
from preferences.models import Kind
from preferences.tables import any_of

# A message that left within this, and within a tenth of the wait, was not late.
ON_TIME = timedelta(minutes=1)
TRY_AGAIN = timedelta(minutes=1)
REFUSED_STEP = "its sequence, when a later step was refused"
UNREADABLE = "Its sensitive data was encrypted under a secret key that is gone."


class LastMessage(NamedTuple):
    is_held: bool
    left_at: datetime | None
    outcomes: list[str]  # as `unless` names them


class Batch:
    """The runs must be locked, in a transaction. With `crowded`, they send in bulk."""

    def __init__(self, runs: Sequence[SequenceRun], now: datetime, *, crowded: bool) -> None:
        self.runs, self.now, self.crowded = runs, now, crowded
        self.changes = Changes(now)
        self.definitions = current_definitions()
        found = people.load("id", {run.recipient_id for run in runs}, self.definitions.catalog)
        self.people = {person.id: person for person in found}
        self.last = _last_messages(runs)
        self.refusals: dict[SequenceRun, str] = {}

    def take_steps(self) -> None:
        self.changes.update(self.runs)
        for run in self.runs:
            if run.recipient_id not in self.people:
                self.changes.stop(run, StopReason.REQUEST, ERASURE)
            elif self.definitions.by_id[run.version_id].spec.steps[run.step].wait:
                self._end_wait(run)
        sending = [run for run in self.runs if run.wakes_at and run.wakes_at <= self.now]
        self._send(list(self._wanted(sending)))
        stopping.stop(self.refusals, StopReason.REFUSED, REFUSED_STEP, self.changes)
        self.changes.save()

    def _end_wait(self, run: SequenceRun) -> None:
        """A wait after a message counts from when that left, so that no two arrive together."""
        assert run.wakes_at
        assert run.waiting_since
        if made := self._message_before_wait(run):
            last = self.last[run]
            if last.is_held:
                self._wait(run, self.now)
                # So that a short wait does not look again and again at a message held for hours.
                held_for = self.now - datetime.fromisoformat(made["at"])
                run.wakes_at = max(run.wakes_at, self.now + held_for / 10)
                return
            on_time = min(ON_TIME, (run.wakes_at - run.waiting_since) / 10)
            if last.left_at and last.left_at > run.waiting_since + on_time:
                self._wait(run, last.left_at)
                return
        run.step += 1
        self._wait(run, run.wakes_at)

    def _message_before_wait(self, run: SequenceRun) -> dict[str, Any] | None:
        """The send of its last message, if only skipped steps lie between that and this wait."""
        if run not in self.last:
            return None
        made: dict[str, Any] = [send for send in run.sends if "notification" in send][-1]
        between = self.definitions.by_id[run.version_id].spec.steps[made["step"] : run.step]
        return None if any(step.wait for step in between) else made

    def _wanted(self, runs: Sequence[SequenceRun]) -> Iterator[SequenceRun]:
        """Those whose step's conditions hold. The others skip it."""
        by_step = defaultdict(list)
        for run in runs:
            by_step[run.version_id, run.step].append(run)
        for (version_id, at), group in by_step.items():
            definition, ids = self.definitions.by_id[version_id], {r.recipient_id for r in group}
            unless = definition.spec.steps[at].unless
            if audience := definition.audiences.get(at):
                theirs = audience.recipients(self.now).filter(
                    id__in=any_of(map(str, ids), "bigint")
                )
                ids = set(theirs.values_list("id", flat=True))
            for run in group:
                if unless and run in self.last and unless in self.last[run].outcomes:
                    self._pass(run, "skipped", skipped=unless)
                elif run.recipient_id not in ids:
                    self._pass(run, "skipped", skipped="where")
                else:
                    yield run

    def _send(self, runs: Sequence[SequenceRun]) -> None:
        by_producer: dict[int, dict[SequenceRun, Submission]] = defaultdict(dict)
        for run in runs:
            if submission := self._submission(run):
                by_producer[run.producer_id][run] = submission
        for producer in instances.matching(Producer, "id", by_producer):
            own = by_producer[producer.pk]
            for run, result in zip(own, accept(producer, [*own.values()]), strict=True):
                if isinstance(result, Refused):
                    self.refusals[run] = starts.described(result)
                else:
                    self._pass(run, "sent", notification=str(result.notification.id))

    def _submission(self, run: SequenceRun) -> Submission | None:
        step = self.definitions.by_id[run.version_id].spec.steps[run.step]
        if not (message_type := self.definitions.catalog.types.get(step.send or "")):
            run.wakes_at = self.now + TRY_AGAIN  # the type cannot be read until it is applied again
            return None
        if (data := starts.full_data(run)) is None:
            self.refusals[run] = UNREADABLE
            return None
        return Submission(
            type=message_type.key,
            idempotency_key=f"{run.id}:{run.step}",
            user_id=self.people[run.recipient_id].user_id,
            data=data,
            tenant=run.tenant_id,
            # A crowd of steps on the high queues would hold up urgent messages.
            bulk=self.crowded and message_type.category.kind != Kind.CRITICAL,
        )

    def _pass(self, run: SequenceRun, counted_as: str, **result: str) -> None:
        run.sends.append({"step": run.step, "at": self.now.isoformat(), **result})
        self.changes.count(run, f"{counted_as}:{run.step}")
        run.step += 1
        self._wait(run, self.now)

    def _wait(self, run: SequenceRun, since: datetime) -> None:
        steps = self.definitions.by_id[run.version_id].spec.steps
        waits.wait(run, steps, since, self.people[run.recipient_id].zone, self.now)
        if run.step == len(steps):
            self.changes.finish(run)


def _last_messages(runs: Sequence[SequenceRun]) -> dict[SequenceRun, LastMessage]:
    """A run whose last message is past its retention has none."""
    by_id = {ids[-1]: run for run in runs if (ids := run.notification_ids)}
    if not by_id:
        return {}
    rows = sql.run("last_messages", ids=sql.array(by_id), since=time_of(min(by_id)))
    return {by_id[id]: LastMessage(*rest) for id, *rest in rows}
