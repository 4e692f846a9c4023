"""Starts one process of the stack, after ending whatever is left of its previous run.

The process and its children inherit a lock on the file that holds their group's id. While that
lock is held the id is still theirs, so a stale file never leads to killing a stranger.
"""

import fcntl
import json
import os
import pwd
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

FOLDER_FD = 9


@dataclass(frozen=True)
class Launch:
    """Any program, by its path."""

    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    user: str | None = None
    # Opened as FOLDER_FD before changing user, who may have no right to the folders above it.
    folder: str | None = None
    stale_file: str | None = None  # the program's own lock, which a hard kill leaves behind

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))


@dataclass(frozen=True)
class Module:
    """`python -m NAME ARGUMENTS`, forked from the supervisor, which has imported the code."""

    name: str
    arguments: Sequence[str]


@dataclass(frozen=True)
class Process:
    name: str
    launch: Launch | Module
    is_server: bool = False  # servers stop last, so that the others can finish their work
    stop_signal: signal.Signals = signal.SIGTERM
    restarts: bool = True


def launcher(path: Path) -> list[str]:
    """The command that runs the Launch saved at `path`. It must lead its own process group."""
    return [sys.executable, "-I", "-S", __file__, str(path)]


def end_leftovers(pid_file: Path) -> int:
    """Kill the process group that holds `pid_file`, if any. Returns the file, open and locked."""
    descriptor = os.open(pid_file, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + 30
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise TimeoutError(f"A process that holds {pid_file} will not end.") from None
            with suppress(ProcessLookupError, PermissionError, ValueError):
                os.killpg(int(os.pread(descriptor, 32, 0)), signal.SIGKILL)
            time.sleep(0.05)
        else:
            os.ftruncate(descriptor, 0)
            return descriptor


def hold(pid_file: Path) -> int:
    descriptor = end_leftovers(pid_file)
    os.write(descriptor, str(os.getpid()).encode())
    return descriptor


def become(launch: Launch) -> None:
    if launch.stale_file:
        Path(launch.stale_file).unlink(missing_ok=True)
    if launch.folder:
        os.dup2(os.open(launch.folder, os.O_RDONLY), FOLDER_FD)
    if launch.user:
        account = pwd.getpwnam(launch.user)
        os.chdir("/")
        os.setgroups([])
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
    os.execve(launch.command[0], list(launch.command), {**os.environ, **launch.env})


if __name__ == "__main__":
    saved = Path(sys.argv[1])
    os.set_inheritable(hold(saved.with_suffix(".pid")), True)
    become(Launch(**json.loads(saved.read_text())))
