"""The supervisor of a local stack, as a process that its owner controls over a socket.

It stops everything when that socket closes, so even SIGKILL of the owner leaves nothing running.
"""

import logging
import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from notifyhub.local.launch import Launch, Module, Process, become, hold
from notifyhub.processes import supervisor
from notifyhub.processes.forking import run_module

LARGEST_LOG = 50_000_000  # bytes; one earlier file is kept


class Daemon:
    """Its working folder is the stack's state folder."""

    def __init__(self, owner: Connection) -> None:
        self._owner = owner
        self._providers_read = _providers_changed_at()
        self._lock = hold(Path("run/supervisor.pid"))
        processes: Sequence[Process] = owner.recv()
        self._processes = {process.name: process for process in processes}
        self._supervisor = supervisor.Supervisor(map(self._child, processes))

    def run(self) -> None:
        self._supervisor.supervise(wait=self._answer)

    def _child(self, process: Process) -> supervisor.Child:
        return supervisor.Child(
            process.name,
            partial(self._become, process),
            restarts=process.restarts,
            stops_last=process.is_server,
            stop_signal=process.stop_signal,
        )

    def _become(self, process: Process) -> None:
        self._owner.close()
        os.close(self._lock)
        with Path(f"logs/{process.name}.log").open("a") as log:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())
        os.set_inheritable(hold(Path(f"run/{process.name}.pid")), True)
        if isinstance(process.launch, Launch):
            become(process.launch)
        else:
            self._notice_edited_providers()
            run_module(process.launch.name, process.launch.arguments)

    def _notice_edited_providers(self) -> None:
        """Unlike `run`, a local stack lets its owner edit the file and restart one process."""
        from notifyhub.providers.config import forget_providers

        if _providers_changed_at() != self._providers_read:
            forget_providers()

    def _answer(self, timeout: float) -> None:
        try:
            if self._owner.poll(timeout):
                number, request, names = self._owner.recv()
                self._owner.send((number, self._perform(request, names)))
            else:
                self._rotate_logs()
        except (EOFError, ConnectionError):
            self._supervisor.request_stop()

    def _perform(self, request: str, names: Sequence[str]) -> Any:
        match request:
            case "preload":
                return self._preload(names)
            case "start":
                for name in names:
                    self._supervisor.start(name)
            case "stop":
                for name in names:
                    self._supervisor.stop(name)
        children = [self._supervisor.children[name] for name in names]
        return [(child.pid, child.exits, child.exit_status) for child in children]

    def _preload(self, names: Sequence[str]) -> None:
        from django.core.exceptions import ImproperlyConfigured

        from notifyhub.processes.preload import preload

        launches = [self._processes[name].launch for name in names]
        modules = [launch for launch in launches if isinstance(launch, Module)]
        try:
            preload({module.arguments[0] for module in modules if module.name == "notifyhub"})
        except ImproperlyConfigured as error:
            sys.exit(str(error))
        supervisor.logger.setLevel(logging.INFO)

    def _rotate_logs(self) -> None:
        for name in self._processes:
            path = f"logs/{name}.log"
            with suppress(OSError):
                if os.stat(path).st_size > LARGEST_LOG:  # noqa: PTH116
                    shutil.copyfile(path, f"{path}.1")  # the process keeps the file open
                    os.truncate(path, 0)


def _providers_changed_at() -> int | None:
    try:
        return Path(os.environ["NOTIFYHUB_PROVIDERS"]).stat().st_mtime_ns
    except (KeyError, OSError):
        return None


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    Daemon(Connection(int(sys.argv[1]))).run()
