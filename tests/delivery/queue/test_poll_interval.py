import pytest

from notifyhub.delivery.queue.poll_interval import PollInterval


def after(steps):
    poll_interval = PollInterval("high")
    for seconds, messages in steps:
        poll_interval.adapt(seconds, messages)
    return poll_interval.now


@pytest.mark.parametrize(
    ("steps", "seconds"),
    [
        ([(0.002, 1)] * 20, 0.025),
        ([(2, 1)], 0.03),  # one stall changes little
        ([(0.026, 1)] * 20, 0.1),
        ([(2, 1)] * 20, 0.125),
        ([(2, 1)] * 20 + [(0.002, 1)], 0.025),
        ([(0.1, 400)] * 20, 0.025),  # slow because it is large
    ],
)
def test_steps_grow_apart_only_while_small_ones_are_slow(steps, seconds):
    assert after(steps) == pytest.approx(seconds)
