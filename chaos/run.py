"""One run: each fault in turn under traffic, then a wait for the stragglers, then the audit."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from chaos import process_faults, server_faults, vendor_faults
from chaos.audit import FINAL, LOG, Audit, Logged, audit
from chaos.producer import Broken
from chaos.rig import PRIMARIES, Rig, wait_for
from chaos.traffic import QUEUES

FAULTS: dict[str, Callable[[Rig], str]] = {
    "poison": process_faults.poison,
    "vendor-5xx": vendor_faults.errors,
    "vendor-429": vendor_faults.throttling,
    "vendor-hangs": vendor_faults.hangs,
    "vendor-drops": vendor_faults.drops,
    "failover": vendor_faults.failover,
    "no-provider": vendor_faults.outage,
    "muddled-receipts": vendor_faults.muddled_receipts,
    "kill-pool-children": process_faults.kill_pool_children,
    "kill-worker": process_faults.kill_worker,
    "kill-control": process_faults.kill_control,
    "kill-web": process_faults.kill_web,
    "kill-beat": process_faults.kill_beat,
    "term-worker": process_faults.terminate_worker,
    "two-beats": process_faults.two_beats,
    "flush-redis": server_faults.flush_redis,
    "restart-redis": server_faults.restart_redis,
    "freeze-redis": server_faults.freeze_redis,
    "restart-postgres": server_faults.restart_postgres,
    "kill-postgres": server_faults.kill_postgres,
    "drop-connections": server_faults.drop_connections,
}


@dataclass(slots=True)
class Episode:
    """Recovery is in seconds from the fault's end; None means never."""

    fault: str
    note: str
    began: float
    ended: float
    flowing: float | None = None
    caught_up: float | None = None


@dataclass(slots=True)
class Result:
    episodes: list[Episode] = field(default_factory=list)
    audit: Audit = field(default_factory=Audit)
    problems: list[str] = field(default_factory=list)


def run(rig: Rig, tell: Callable[[str], None]) -> Result:
    result = Result()
    names = list(dict.fromkeys(rig.plan.faults or FAULTS))
    rig.random.shuffle(names)
    names.sort(key=lambda name: name != "poison")  # it needs four leases, so it goes first
    share = -(-rig.plan.notifications // len(names))
    try:
        for position, name in enumerate(names, 1):
            tell(f"{position}/{len(names)} {name}")
            _inject(rig, name, share, result.episodes)
        tell("waiting for every delivery to be final")
        _settle(rig)
    except Broken as error:
        rig.problems.append(str(error))
    log = [Logged(*row) for row in rig.query(LOG)]
    result.audit = audit(rig.producer.accepted, rig.arrivals(), log)
    _time_catching_up(rig, result.episodes)
    result.problems = [*dict.fromkeys(rig.problems), *result.audit.problems()]
    return result


def _inject(rig: Rig, name: str, notifications: int, episodes: list[Episode]) -> None:
    """The next fault starts once work flows. It does not wait for leases or receipts."""
    began = time.time()
    with rig.producer.posting(rig.traffic.calls(notifications), rig.plan.hold):
        episode = Episode(name, FAULTS[name](rig), began, time.time())
        episodes.append(episode)
        _await_flow(rig, episode)
        episode.flowing = time.time() - episode.ended


def _await_flow(rig: Rig, episode: Episode) -> None:
    """Every queue carries a new message, beat is heard, and no first provider is out."""
    probes = [rig.traffic.aimed(queue) for queue in QUEUES]
    rig.producer.post(probes)
    awaited = {case for probe in probes for case in probe.expected()}
    beats = set()

    def beat_is_back() -> bool:
        since = "SELECT at FROM monitoring_heartbeat WHERE at > to_timestamp(%s)"
        beats.update(rig.query(since, episode.ended))
        return len(beats) > 1  # the first may have been published before the fault

    def breakers_are_closed() -> bool:
        tripped = "providers_providerstate WHERE opened_at IS NOT NULL AND name IN %s"
        if is_open := rig.count(tripped, PRIMARIES):  # only a message can close one
            rig.producer.post([rig.traffic.aimed(queue) for queue in QUEUES for _ in range(2)])
        return not is_open

    wait_for(f"beat after {episode.fault}", beat_is_back)
    wait_for(f"providers to return after {episode.fault}", breakers_are_closed, pause=0.5)
    wait_for(f"every queue after {episode.fault}", lambda: awaited <= rig.arrivals().keys())


def _settle(rig: Rig) -> None:
    """Until all are final, or their number has not fallen for longer than recovery may take."""
    fewest, deadline = float("inf"), 0.0
    while left := rig.count("delivery_delivery WHERE status NOT IN %s", FINAL):
        if left < fewest:
            fewest, deadline = left, time.monotonic() + rig.plan.patience
        elif time.monotonic() > deadline:
            return
        time.sleep(0.5)


def _time_catching_up(rig: Rig, episodes: list[Episode]) -> None:
    arrivals = rig.arrivals()
    for episode in episodes:
        copies = [
            arrivals.get(case)
            for notification, posted_at in rig.producer.accepted.items()
            if episode.began <= posted_at <= episode.ended and not notification.is_poison
            for case in notification.expected()
        ]
        if all(copies):
            firsts = [copy[0].at.timestamp() for copy in copies if copy]
            episode.caught_up = max([episode.ended, *firsts]) - episode.ended
