"""What new events do to runs: stop them, meet their goals and start them.

The people's locks are held and the events are stored by now. So a stop finds every run that was
started before it arrived, and a start finds every stop that arrived before it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from notifyhub.database import instances
from notifyhub.delivery.intake.submissions import CLOCK_SKEW
from notifyhub.delivery.operations.cancel import RECEIPTS_COME_FOR
from notifyhub.sequences import sql, starts, stopping, waits
from notifyhub.sequences.changes import Changes
from notifyhub.sequences.definitions import Definition, Definitions
from notifyhub.sequences.models import ProductEvent, RunStatus, SequenceRun, StopReason
from notifyhub.sequences.starts import Start

STOPPED_BY = "an event that stopped its sequence"
RECEIVED_EARLY_BY = CLOCK_SKEW + timedelta(minutes=1)  # at most, before an event has occurred


class Slot(NamedTuple):
    """What has at most one live run."""

    recipient_id: int | None
    tenant_id: str | None
    sequence: str
    key: str  # an event's is empty if it lacks one, and then stands for every key


class Signal(NamedTuple):
    """An event, as a stop or a goal of a sequence."""

    at: datetime
    name: str
    keyed_by: str | None = None  # the Liquid that gave its key; None if any will do


Signals = dict[Slot, list[Signal]]


def react(
    events: Sequence[tuple[ProductEvent, Mapping[Definition, str]]],
    wanted: Sequence[Start],
    zones: Mapping[int, ZoneInfo],
    definitions: Definitions,
    changes: Changes,
) -> None:
    """Each event comes with its key in the versions that have it as a stop or a goal."""
    signals: Signals = defaultdict(list)
    for event, keys in events:
        for definition, key in keys.items():
            slot = Slot(event.recipient_id, event.tenant_id, definition.name, key)
            signals[slot].append(Signal(event.occurred_at, event.name, definition.spec.key))
    new = [start.run for start in wanted if not start.refused]
    runs = _locked_runs(signals, new, changes.now)

    stops = {run: stop for run in runs if (stop := _receive(run, signals, definitions, changes))}
    new += filter(None, map(starts.next_of, stops))
    causes = {run: stop.name for run, stop in stops.items()}
    stopped = {
        _slot(r): (r.started_at, stops[r].at) for r in stops if r.status == RunStatus.WAITING
    }
    stopping.stop(causes, StopReason.EVENT, STOPPED_BY, changes)

    live = {_slot(run): run for run in runs if run.status == RunStatus.WAITING}
    earlier = _stored_signals(new, definitions)
    for run in sorted(new, key=lambda run: run.started_at):
        slot, spec = _slot(run), definitions.by_id[run.version_id].spec
        if slot in stopped and stopped[slot][0] <= run.started_at <= stopped[slot][1]:
            continue  # it occurred while that run was live
        if slot in live:
            if starts.keep_as_next(live[slot], run):
                changes.update([live[slot]])
            continue
        changes.add(run)
        run.goal_until = run.started_at + spec.goal.within if spec.goal else None
        if stop := _receive(run, earlier, definitions, changes):
            changes.stop(run, StopReason.EVENT, stop.name)
            stopped[slot] = (run.started_at, stop.at)
        else:
            waits.wait(run, spec.steps, run.started_at, zones[run.recipient_id], changes.now)
            live[slot] = run
    for run, refused in wanted:
        if refused and refused.code == starts.INVALID:
            changes.add(run)
            changes.stop(run, StopReason.REFUSED, starts.described(refused))


def _receive(
    run: SequenceRun, signals: Signals, definitions: Definitions, changes: Changes
) -> Signal | None:
    """Note whether the signals meet the run's goal, and return the first that stops it."""
    definition, slot = definitions.by_id[run.version_id], _slot(run)
    found = [
        signal
        for key in {slot.key, ""}
        for signal in signals.get(slot._replace(key=key), ())
        if signal.at >= run.started_at and signal.keyed_by in (None, definition.spec.key)
    ]
    met_at = min((each.at for each in found if each.name == definition.goal), default=None)
    if met_at and run.goal_until and met_at <= run.goal_until and not run.goal_met_at:
        run.goal_met_at = met_at
        changes.count(run, "goal_met")
    return min((each for each in found if each.name in definition.spec.stop_on), default=None)


def _locked_runs(signals: Signals, new: Iterable[SequenceRun], now: datetime) -> list[SequenceRun]:
    """Those that the signals can affect, and the live ones in the new runs' slots."""
    earliest: dict[Slot, datetime | None] = dict.fromkeys(map(_slot, new))
    earliest |= {slot: min(each.at for each in signals[slot]) for slot in signals}
    if not earliest:
        return []
    rows = sql.rows(slot._asdict() | {"at": at} for slot, at in earliest.items())
    recently = now - RECEIPTS_COME_FOR
    return instances.returned(SequenceRun, sql.statement("lock_runs"), rows=rows, recently=recently)


def _stored_signals(new: Sequence[SequenceRun], definitions: Definitions) -> Signals:
    """The stops and goals that occurred since these runs started."""
    earliest: dict[tuple[int, str], datetime] = {}
    for run in new:
        for name in definitions.by_id[run.version_id].watched:
            known = earliest.get((run.recipient_id, name), run.started_at)
            earliest[run.recipient_id, name] = min(known, run.started_at)
    signals: Signals = defaultdict(list)
    if not earliest:
        return signals
    rows = sql.rows(
        {"recipient_id": id, "name": name, "at": at} for (id, name), at in earliest.items()
    )
    since = min(earliest.values()) - RECEIVED_EARLY_BY
    found = sql.run("later_events", rows=rows, since=since, early_by=RECEIVED_EARLY_BY)
    for *slot, at, name in found:
        signals[Slot(*slot)].append(Signal(at, name))
    return signals


def _slot(run: SequenceRun) -> Slot:
    return Slot(run.recipient_id, run.tenant_id, run.sequence, run.key)
