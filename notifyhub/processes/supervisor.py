"""Starts processes by forking, restarts any that ends, and stops them with time to finish."""

import logging
import math
import os
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from setproctitle import setproctitle

from notifyhub.processes.forking import STOP_SIGNALS, fork

logger = logging.getLogger(__name__)

STOP_SECONDS = 40  # a worker's warm shutdown: a lease of 30 s, then recording the outcomes
POLL_SECONDS = 0.05
# A process that ends within HEALTHY_AFTER seconds waits twice as long before each restart.
HEALTHY_AFTER, FIRST_DELAY, LONGEST_DELAY = 10, 0.1, 5


@dataclass
class Child:
    name: str
    target: Callable[[], object]
    restarts: bool = True
    stops_last: bool = False
    stop_signal: int = signal.SIGTERM

    pid: int | None = None
    exits: int = 0
    exit_status: int | None = None  # negative for a signal
    started_at: float = 0
    restart_delay: float = 0
    restart_at: float = math.inf
    kill_at: float = math.inf  # finite while it is being stopped


class Supervisor:
    """It forks, so its process must have one thread and no open connection."""

    def __init__(self, children: Iterable[Child]) -> None:
        self.children = {child.name: child for child in children}
        self._stop_requests = 0
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        for stop in STOP_SIGNALS - {signal.SIGHUP} if under_nohup else STOP_SIGNALS:
            signal.signal(stop, self.request_stop)

    @property
    def is_stopping(self) -> bool:
        return self._stop_requests > 0

    def request_stop(self, *_: object) -> None:
        """The first request lets every process finish its work, and a second one kills them."""
        self._stop_requests += 1

    def start(self, name: str) -> None:
        child = self.children[name]
        if child.pid is None:
            child.pid = fork(lambda: _become(child))
            child.started_at, child.restart_at = time.monotonic(), math.inf

    def stop(self, name: str) -> None:
        """Ask a process to stop, without waiting for it. It stays stopped until `start`."""
        child = self.children[name]
        child.restart_at = math.inf
        if child.pid and child.kill_at == math.inf:
            child.kill_at = time.monotonic() + STOP_SECONDS
            os.kill(child.pid, child.stop_signal)

    def run_to_end(self, name: str) -> int | None:
        """Start a process and wait for its exit status, unless a stop is requested first."""
        self.start(name)
        while self.children[name].pid and not self.is_stopping:
            time.sleep(POLL_SECONDS)
            self._reap(self.children[name])
        return self.children[name].exit_status

    def supervise(self, wait: Callable[[float], object] = time.sleep) -> None:
        """Keep the started processes running until a stop is requested, then stop them all."""
        try:
            while not self.is_stopping:
                self._poll()
                wait(POLL_SECONDS)
        finally:
            self._stop_all()

    def _stop_all(self) -> None:
        for child in self.children.values():
            child.restarts, child.restart_at = False, math.inf
        for last in (False, True):
            group = [child for child in self.children.values() if child.stops_last == last]
            for child in group:
                self.stop(child.name)
            while any(child.pid for child in group):
                time.sleep(POLL_SECONDS)
                self._poll()

    def _poll(self) -> None:
        now = time.monotonic()
        for child in self.children.values():
            if child.pid and (now > child.kill_at or self._stop_requests > 1):
                _kill_group(child.pid)
            self._reap(child)
            if now > child.restart_at:
                self._restart(child)

    def _reap(self, child: Child) -> None:
        if not child.pid:
            return
        pid, status = os.waitpid(child.pid, os.WNOHANG)
        if not pid:
            return
        _kill_group(pid)  # its own children must not run beside those of its replacement
        was_stopped = child.kill_at < math.inf
        child.pid, child.kill_at = None, math.inf
        child.exits, child.exit_status = child.exits + 1, os.waitstatus_to_exitcode(status)
        how = _describe(child.exit_status)
        if was_stopped:
            level = logging.WARNING if child.exit_status else logging.INFO
            logger.log(level, "stopped: %s (%s)", child.name, how)
        elif child.restarts:
            self._schedule_restart(child)
            logger.error("ended: %s (%s); restarting in %g s", child.name, how, child.restart_delay)

    def _restart(self, child: Child) -> None:
        try:
            self.start(child.name)
        except OSError as error:  # short of memory or processes: the others must go on
            logger.error("Cannot start %s: %s", child.name, error)
            child.restart_at = time.monotonic() + LONGEST_DELAY

    def _schedule_restart(self, child: Child) -> None:
        now = time.monotonic()
        longer = min(max(2 * child.restart_delay, FIRST_DELAY), LONGEST_DELAY)
        child.restart_delay = 0 if now - child.started_at > HEALTHY_AFTER else longer
        child.restart_at = now + child.restart_delay


def _become(child: Child) -> None:
    setproctitle(f"notifyhub: {child.name}")
    child.target()


def _kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def _describe(exit_status: int) -> str:
    if exit_status < 0:
        return f"signal {-exit_status}, {signal.strsignal(-exit_status)}"
    return f"exit status {exit_status}"
