"""How many runs are at each step of a sequence, and what became of the others."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Sum

from notifyhub.catalog.models import SequenceVersion
from notifyhub.catalog.sequence_spec import SequenceSpec, SequenceStep
from notifyhub.database import replica
from notifyhub.sequences.models import RunStatus, RunTally, SequencePause, SequenceRun


@dataclass(frozen=True, slots=True)
class StepCounts:
    step: SequenceStep
    waiting: int
    sent: int
    skipped: int


@dataclass(frozen=True, slots=True)
class Counts:
    """The totals cover every version, and `steps` only `version`."""

    version: SequenceVersion
    spec: SequenceSpec
    pause: SequencePause | None
    steps: list[StepCounts]
    started: int
    waiting: int
    finished: int
    stopped: int
    goal_met: int

    @property
    def paused(self) -> bool:
        return self.pause is not None

    @property
    def on_other_versions(self) -> int:
        return self.waiting - sum(step.waiting for step in self.steps)


@replica.reading()
def counts(name: str, number: int | None = None) -> Counts:
    """Of the newest version, unless `number` is given. Raises SequenceVersion.DoesNotExist."""
    versions = SequenceVersion.objects.filter(sequence=name)
    version = versions.latest("number") if number is None else versions.get(number=number)
    live = SequenceRun.objects.filter(sequence=name, status=RunStatus.WAITING)
    by_step = live.values_list("version", "step").annotate(count=Count("*"))
    waiting = Counter({(of, step): count for of, step, count in by_step})
    own, total = Counter[str](), Counter[str]()
    tallies = RunTally.objects.filter(version__in=versions).values_list("version", "name")
    for of, what, count in tallies.annotate(Sum("count")):
        total[what] += int(count)
        own[what] += int(count) if of == version.pk else 0
    spec = SequenceSpec.model_validate(version.definition)
    return Counts(
        version=version,
        spec=spec,
        pause=SequencePause.objects.filter(sequence=name).first(),
        steps=[
            StepCounts(step, waiting[version.pk, at], own[f"sent:{at}"], own[f"skipped:{at}"])
            for at, step in enumerate(spec.steps)
        ],
        waiting=waiting.total(),
        **{what: total[what] for what in ("started", "finished", "stopped", "goal_met")},
    )
