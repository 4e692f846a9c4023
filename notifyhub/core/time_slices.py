"""Long work on the background queue, done in short slices so that no task starves another."""

from collections.abc import Callable

from notifyhub.core import broker, queues

SLICE = 2.0  # seconds


def run_slice(task: str, work: Callable[[float], bool], seconds_left: float) -> None:
    """Run one slice. `work` is given its length in seconds, and returns whether more is left.

    If so the task goes to the back of the queue, with the seconds that it may still use.
    """
    if work(SLICE) and seconds_left > SLICE:
        broker.try_publish(queues.BACKGROUND, task, seconds_left - SLICE)
