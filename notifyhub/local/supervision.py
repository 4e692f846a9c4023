"""Starting the local stack's supervisor in the background, and giving it orders."""

import itertools
import os
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from notifyhub.local.errors import StackError
from notifyhub.local.launch import Process, end_leftovers
from notifyhub.processes.supervisor import POLL_SECONDS, STOP_SECONDS

# Only time in which a process neither runs, nor waits for a CPU or the disk, counts toward this.
# A start on a busy machine may therefore take any time.
IDLE_START_SECONDS = 180


class State(NamedTuple):
    pid: int | None
    exits: int
    exit_status: int | None


def same_code_env() -> dict[str, str]:
    """Variables that make a child Python import this very copy of NotifyHub."""
    root = Path(__file__).resolve().parents[2]
    is_installed = root == Path(sysconfig.get_path("purelib")).resolve()
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    paths = [] if is_installed else [str(root)]
    paths += [str(Path(path).resolve()) for path in inherited if path]
    return {"PYTHONPATH": os.pathsep.join(dict.fromkeys(paths)), "PYTHONSAFEPATH": "1"}


def end_all_leftovers(state_dir: Path) -> None:
    # The supervisor goes first, or it would restart the others.
    pid_files = sorted(state_dir.glob("run/*.pid"), key=lambda path: "supervisor" not in path.stem)
    for pid_file in pid_files:
        os.close(end_leftovers(pid_file))


class BackgroundSupervisor:
    def __init__(self, state_dir: Path, processes: Sequence[Process]) -> None:
        self._state_dir = state_dir
        self._processes = {process.name: process for process in processes}
        self._daemon: subprocess.Popen[bytes] | None = None
        self._one_request = threading.Lock()
        self._numbers = itertools.count()

    def open(self, env: Mapping[str, str]) -> None:
        """Start the supervisor itself, with every process stopped."""
        for folder in ("run", "logs"):
            (self._state_dir / folder).mkdir(mode=0o700, exist_ok=True)
        self._connection, far_end = Pipe()
        with far_end, self._log_file("supervisor").open("w") as log:
            self._daemon = subprocess.Popen(
                [sys.executable, "-m", "notifyhub.local.daemon", str(far_end.fileno())],
                cwd=self._state_dir,
                env={**env, "PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[far_end.fileno()],
                start_new_session=True,  # Ctrl-C reaches the owner alone, who stops things in order
            )
        self._connection.send(list(self._processes.values()))

    def close(self) -> None:
        if self._daemon is None:
            return
        daemon, self._daemon = self._daemon, None
        try:
            daemon.terminate()
            with suppress(subprocess.TimeoutExpired):
                daemon.wait(2 * STOP_SECONDS)
        finally:
            daemon.kill()
            daemon.wait()
            self._connection.close()
            end_all_leftovers(self._state_dir)

    def check(self) -> None:
        if self._daemon is None or self._daemon.poll() is not None:
            raise self._failure("supervisor", "is not running")

    def preload(self, names: Sequence[str]) -> None:
        """Have the supervisor import what these processes need, for them to share."""
        self._request("preload", names)

    def start(self, *names: str) -> None:
        self._request("start", names)

    def stop(self, name: str) -> None:
        """Stop a process gracefully. It stays stopped until `start`."""
        self._request("stop", [name])
        while self.pid(name):
            time.sleep(POLL_SECONDS)

    def run_to_end(self, name: str) -> int | None:
        """Run a process that is not restarted, with an empty log. Returns its exit status."""
        self._log_file(name).unlink(missing_ok=True)
        self.start(name)
        while (state := self._state(name)).pid:
            time.sleep(POLL_SECONDS)
        return state.exit_status

    def pid(self, name: str) -> int | None:
        return self._state(name).pid

    def log(self, name: str) -> str:
        path = self._log_file(name)
        return path.read_text(errors="replace") if path.exists() else ""

    def wait_until(self, name: str, is_ready: Callable[[], bool]) -> None:
        """Wait for a process that was just started. Raises with its log if it dies or hangs."""
        earlier_exits, idle, looked_at = self._state(name).exits, 0.0, time.monotonic()
        while not is_ready():
            state = self._state(name)
            if state.exits - earlier_exits > 2:
                raise self._failure(name, "keeps exiting")
            now = time.monotonic()
            if not (state.pid and _is_busy(state.pid)):
                idle += now - looked_at
            looked_at = now
            if idle > IDLE_START_SECONDS:
                raise self._failure(name, f"was idle for {IDLE_START_SECONDS} s without answering")
            time.sleep(0.1)

    def _state(self, name: str) -> State:
        return State(*self._request("state", [name])[0])

    def _request(self, request: str, names: Sequence[str]) -> Any:
        if unknown := [name for name in names if name not in self._processes]:
            known = ", ".join(name for name, each in self._processes.items() if each.restarts)
            raise StackError(f"No process is named {unknown[0]}. There are: {known}")
        self.check()
        with self._one_request:
            number = next(self._numbers)
            try:
                self._connection.send((number, request, names))
                # An earlier caller may have been interrupted before it read its answer.
                while (answer := self._connection.recv())[0] != number:
                    pass
            except (EOFError, OSError):
                raise self._failure("supervisor", "is not running") from None
        return answer[1]

    def _failure(self, name: str, problem: str) -> StackError:
        tail = "\n".join(self.log(name).splitlines()[-15:])
        return StackError(f"{name} {problem}. The end of {self._log_file(name)}:\n{tail}")

    def _log_file(self, name: str) -> Path:
        return self._state_dir / "logs" / f"{name}.log"


def _is_busy(pid: int) -> bool:
    """Whether the process or a child of it is running, or waiting for a CPU or the disk."""
    try:
        process = psutil.Process(pid)
        states = {each.status() for each in (process, *process.children(recursive=True))}
    except psutil.NoSuchProcess:
        return True  # a child has just finished
    return bool(states & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP})
