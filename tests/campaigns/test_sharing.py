"""The pacer's arithmetic, against simulated workers and a simulated clock."""

from collections import Counter

import pytest

from notifyhub.campaigns.pacing.sharing import LEAST_AHEAD, LONG_STEP, STEP, Memory, Step, Stream


def stream(campaign, queue="push.bulk", region="", **rates):
    return Stream(campaign, ord(campaign), queue, region, rates)


class Simulation:
    def __init__(self, *streams):
        self.streams, self.memory, self.now = streams, Memory(), 1e9
        self.queues = {one.queue: [] for one in streams}

    def run(self, seconds, speed=20_000, **speeds):
        """What each stream sent. A queue's workers take `speed` a second, in order."""
        sent = Counter()
        for _ in range(round(seconds / STEP)):
            self.now += STEP
            ahead = Counter(one for queue in self.queues.values() for one in queue)
            step = Step(self.memory, self.now, self.streams, ahead)
            granted = step.share(dict.fromkeys(self.streams, 10**9))
            self.memory = step.memory
            for one in granted.elements():
                self.queues[one.queue].append(one)
            for name, queue in self.queues.items():
                taken = round(speeds.get(name.partition(".")[0], speed) * STEP)
                sent.update(queue[:taken])
                del queue[:taken]
        return [sent[one] for one in self.streams]


@pytest.mark.parametrize(("rate", "seconds"), [(500, 10), (3, 100), (1 / 60, 600)])
def test_a_rate_is_reached_and_not_passed(rate, seconds):
    [sent] = Simulation(stream("a", own=rate)).run(seconds)
    assert rate * seconds * 0.97 <= sent <= rate * seconds + 1


def test_a_campaigns_rate_covers_all_of_its_channels():
    sent = Simulation(stream("a", own=10), stream("a", "email.bulk", own=10)).run(20)
    assert sent == pytest.approx([100, 100], abs=1)


def test_an_unpaced_campaign_reaches_the_workers_speed_and_stays_a_second_ahead():
    simulation = Simulation(stream("a"))
    simulation.run(1, speed=5000)
    assert simulation.run(3, speed=5000) == [15_000]
    assert len(simulation.queues["push.bulk"]) <= 5000

    simulation.run(300, speed=20)
    assert len(simulation.queues["push.bulk"]) <= LEAST_AHEAD


def test_campaigns_share_the_workers_equally():
    sent = Simulation(stream("a"), stream("b"), stream("c")).run(10, speed=900)
    assert sent == pytest.approx([sum(sent) / 3] * 3, rel=0.05)


@pytest.mark.parametrize("rate", [2, 600])
def test_the_bulk_rate_is_shared_by_campaign_and_not_by_channel(rate):
    wide = [stream("a", queue, bulk=rate) for queue in ("push.bulk", "email.bulk")]
    *first, second = Simulation(*wide, stream("b", bulk=rate)).run(30)
    assert [sum(first), second] == pytest.approx([rate * 15] * 2, rel=0.04)


def test_what_a_slow_campaign_leaves_goes_to_the_others():
    sent = Simulation(stream("a", bulk=100, own=10), stream("b", bulk=100)).run(10)
    assert sent == pytest.approx([100, 900], abs=5)


def test_a_regions_rate_binds_all_campaigns_there_and_none_elsewhere():
    there = [stream(name, region="eu", eu=20) for name in "ab"]
    simulation = Simulation(*there, stream("a"))
    simulation.run(3, speed=500)  # until the pacer has found the workers' speed
    *limited, free = simulation.run(10, speed=500)
    assert limited == pytest.approx([100, 100], abs=3)
    assert free > 4000


def test_stalled_workers_neither_hold_up_another_channel_nor_come_back_to_a_burst():
    simulation = Simulation(stream("a", own=10), stream("a", "sms.bulk", own=10))
    assert simulation.run(60, sms=0) == pytest.approx([590, 0], abs=1)
    assert len(simulation.queues["sms.bulk"]) == 10


def test_steps_are_long_only_while_the_workers_are_behind():
    simulation = Simulation(stream("a"))
    simulation.run(0.5, speed=5000)
    assert simulation.memory.pause == STEP
    simulation.run(3, speed=5000)
    assert simulation.memory.pause == LONG_STEP
