"""Running what is not part of the stack, such as the sink and the peers, and waiting for it."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.figures import Invalid
from notifyhub.local.launch import Launch, Process
from notifyhub.local.state import inherited_env
from notifyhub.local.supervision import BackgroundSupervisor, same_code_env

TIMEOUT = 60.0  # seconds


@contextmanager
def supervised(folder: Path, launch: Launch, is_ready: Callable[[], bool]) -> Iterator[int]:
    """Gives the process's id. Under the supervisor, it ends even if the benchmark is killed."""
    folder.mkdir(exist_ok=True)
    with closing(BackgroundSupervisor(folder, [Process(folder.name, launch)])) as supervisor:
        supervisor.open(inherited_env() | same_code_env())
        supervisor.start(folder.name)
        supervisor.wait_until(folder.name, is_ready)
        pid = supervisor.pid(folder.name)
        assert pid
        yield pid


@contextmanager
def frozen(pid: int) -> Iterator[None]:
    """Holds an idle worker and its pool still, so that a backlog can build up for warm workers."""
    os.killpg(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.killpg(pid, signal.SIGCONT)


def wait_until(condition: Callable[[], object], what: str, every: float = 0.01) -> None:
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        if time.monotonic() > deadline:
            raise Invalid(f"Waited {TIMEOUT:.0f} s for {what}.")
        time.sleep(every)
