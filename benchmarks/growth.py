"""The same push campaign with twenty times the audience, and then over a long history."""

from benchmarks import history, launching, messages, old_log, people
from benchmarks.backlog import Drained, summary
from benchmarks.figures import Figures, Spread, Target, medians
from benchmarks.rig import Rig
from benchmarks.throughput import send_and_weigh, with_stage_limits

USERS = 50_000
MANY = 1_000_000
OLD = 10_000_000
DAYS = 10  # today among them


def audience(rig: Rig) -> Figures:
    small = _first_runs(rig)
    people.copy_users(range(rig.scaled(USERS), rig.scaled(MANY)))
    history.skip_device_scan()
    large, costs = send_and_weigh(rig, "offer")
    return {**_compare(small, "to a million", [large]), **with_stage_limits(medians([costs]))}


def log(rig: Rig) -> Figures:
    small = _first_runs(rig)
    old_log.fill(rig.scaled(OLD), range(DAYS))
    runs = [send_and_weigh(rig, "offer")[0] for _ in range(rig.runs)]
    return _compare(small, "with ten million old deliveries", runs)


def _first_runs(rig: Rig) -> list[Drained]:
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(rig.scaled(USERS)))
    launching.start_workers(rig, "offer")
    return [send_and_weigh(rig, "offer")[0] for _ in range(rig.runs)]


def _compare(small: list[Drained], name: str, large: list[Drained]) -> Figures:
    rate = Spread.of(run.rate for run in small).median
    memory = max(run.meter.peak_mb["workers"] for run in small)
    grown = Spread.of(100 * run.meter.peak_mb["workers"] / memory for run in large)
    return {
        "at first": summary(small),
        name: summary(large),
        "speed kept, %": Target(Spread.of(100 * run.rate / rate for run in large), 90),
        "worker memory, % of before": Target(grown, 110, at_most=True),
    }
