"""A campaign to 30 million: how soon launch, pause, resume and cancel show at the vendor."""

import time
from collections import Counter
from collections.abc import Callable
from uuid import UUID

from benchmarks import launching, messages, people
from benchmarks.campaign import wait_until_expanded
from benchmarks.figures import Figures, Invalid, medians, with_limits
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from notifyhub.campaigns import lifecycle
from notifyhub.campaigns.models import Campaign

USERS = 30_000_000
REACHABLE, FEWEST = 300_000, 30_000  # the first users, who have a device
GOAL = 2  # seconds
QUIET = 2 * GOAL  # with no message for so long, sending has stopped


def measure(rig: Rig) -> Figures:
    """One run. It is paused and resumed while its audience is being read, and again afterwards."""
    reachable = max(rig.scaled(REACHABLE), FEWEST)
    users = max(rig.scaled(USERS), reachable)
    rig.apply_catalog(messages.CATALOG)
    people.copy_users(range(reachable))
    people.add_addressless(users - reachable)
    launching.start_workers(rig, "offer")
    watch = _Watch(rig, launching.draft("offer"), reachable // 20)
    with Meter(launching.processes(rig, "offer")) as meter:
        waits = {
            "launch to first message": watch.start(lifecycle.launch),
            "pause": watch.stop(lifecycle.pause),
            "resume": watch.start(lifecycle.resume),
            "pause again": watch.stop(lifecycle.pause),
        }
        wait_until_expanded(watch.campaign)
    waits["resume, once expanded"] = watch.start(lifecycle.resume)
    waits["cancel, once expanded"] = watch.stop(lifecycle.cancel)
    if max(watch.reached.values()) > 1 or len(watch.reached) >= reachable:
        raise Invalid("Someone got two pushes, or nobody was left to stop at.")
    return {
        "users": users,
        "seconds to take effect": with_limits(medians([waits]), dict.fromkeys(waits, GOAL)),
        "pushes sent": len(watch.reached),
        "expanded a second, at least": users / meter.seconds,
        "largest process, MB": meter.peak_mb,
    }


class _Watch:
    def __init__(self, rig: Rig, campaign: Campaign, stretch: int) -> None:
        self._sink, self.campaign, self._stretch = rig.sink, campaign, stretch
        self.reached: Counter[str] = Counter()

    def start(self, action: Callable[[UUID], object]) -> float:
        """From the call to the first message. Returns once sending is at full speed."""
        if self._sink.count():
            raise Invalid("Messages were sent while the campaign was paused.")
        called = time.time()
        action(self.campaign.pk)
        self._sink.wait_for(self._stretch)
        return min(self._take()) - called

    def stop(self, action: Callable[[UUID], object]) -> float:
        """From the call to the last message."""
        last = called = time.time()
        action(self.campaign.pk)
        while time.time() < last + QUIET:
            time.sleep(0.25)
            last = max([last, *self._take()])
        return last - called

    def _take(self) -> list[float]:
        arrivals = self._sink.take()
        self.reached.update(arrival.path for arrival in arrivals)
        return [arrival.at for arrival in arrivals]
