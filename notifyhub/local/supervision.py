"""Runs a set of processes under supervisor, which restarts any that dies."""

import configparser
import os
import secrets
import shlex
import signal
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xmlrpc.client import Fault, ServerProxy

from notifyhub.local.errors import StackError
from notifyhub.local.launch import Launch, end_leftovers, launcher
from notifyhub.local.ports import HOST, free_port, is_listening

STOP_SECONDS = 40  # a worker's warm shutdown: a lease of 30 s, then recording the outcomes
START_SECONDS = 180


@dataclass(frozen=True)
class Process:
    name: str
    launch: Launch
    is_server: bool = False  # servers stop last, so that the others can finish their work
    stop_signal: signal.Signals = signal.SIGTERM


def same_code_env() -> dict[str, str]:
    """Variables that make a child Python import this very copy of NotifyHub."""
    root = Path(__file__).resolve().parents[2]
    is_installed = root == Path(sysconfig.get_path("purelib")).resolve()
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    paths = [] if is_installed else [str(root)]
    paths += [str(Path(path).resolve()) for path in inherited if path]
    return {"PYTHONPATH": os.pathsep.join(dict.fromkeys(paths)), "PYTHONSAFEPATH": "1"}


def end_all_leftovers(state_dir: Path) -> None:
    # supervisord goes first, or it would restart the others.
    pid_files = sorted(state_dir.glob("run/*.pid"), key=lambda path: path.stem != "supervisord")
    for pid_file in pid_files:
        os.close(end_leftovers(pid_file))


class Supervisor:
    def __init__(self, state_dir: Path, processes: Sequence[Process]) -> None:
        self._state_dir = state_dir
        self._processes = {process.name: process for process in processes}
        self._port = free_port()
        self._password = secrets.token_hex(16)
        self._daemon: subprocess.Popen[bytes] | None = None

    def open(self, env: Mapping[str, str]) -> None:
        """Start supervisor itself, with every process stopped."""
        for folder in ("run", "logs"):
            (self._state_dir / folder).mkdir(mode=0o700, exist_ok=True)
        for name, process in self._processes.items():
            process.launch.save(self._state_dir / "run" / f"{name}.json")
        with (self._state_dir / "run/supervisord.conf").open("w") as file:
            self._configuration().write(file)
        with self._log_file("supervisord").open("w") as log:
            self._daemon = subprocess.Popen(
                [sys.executable, "-m", "notifyhub.local.supervisord"],
                cwd=self._state_dir,
                env={**env, "PYTHONUNBUFFERED": "1"},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches the owner alone, who stops things in order
            )
        while not is_listening(self._port):
            self.check()
            time.sleep(0.02)

    def close(self) -> None:
        if self._daemon is None:
            return
        daemon, self._daemon = self._daemon, None
        try:
            daemon.terminate()
            deadline = time.monotonic() + 2 * STOP_SECONDS
            while daemon.poll() is None and time.monotonic() < deadline:
                is_listening(self._port)  # wakes supervisor, which otherwise idles between steps
                time.sleep(0.05)
        finally:
            daemon.kill()
            daemon.communicate()
            end_all_leftovers(self._state_dir)

    def check(self) -> None:
        if self._daemon is None or self._daemon.poll() is not None:
            raise StackError(self._failure("supervisord", "is not running"))

    def start(self, name: str) -> None:
        if not self.pid(name):
            self._rpc().startProcess(self._full_name(name), False)

    def stop(self, name: str) -> None:
        """Stop a process gracefully. It stays stopped until `start`."""
        while self._info(name)["statename"] != "STOPPED":
            with suppress(Fault):  # it is between a death and its restart, or already stopping
                self._rpc().stopProcess(self._full_name(name), False)
            time.sleep(0.05)

    def pid(self, name: str) -> int | None:
        return self._info(name)["pid"] or None

    def log(self, name: str) -> str:
        path = self._log_file(name)
        return path.read_text(errors="replace") if path.exists() else ""

    def wait_until(self, name: str, is_ready: Callable[[], bool]) -> None:
        """Wait for a process that was just started. Raises with its log if it keeps dying."""
        deadline = time.monotonic() + START_SECONDS
        pids = set()
        while not is_ready():
            pids.add(self.pid(name))
            if len(pids - {None}) > 2:
                raise StackError(self._failure(name, "keeps exiting"))
            if time.monotonic() > deadline:
                raise StackError(self._failure(name, f"did not answer in {START_SECONDS} s"))
            time.sleep(0.1)

    def _failure(self, name: str, problem: str) -> str:
        tail = "\n".join(self.log(name).splitlines()[-15:])
        return f"{name} {problem}. The end of {self._log_file(name)}:\n{tail}"

    def _log_file(self, name: str) -> Path:
        return self._state_dir / "logs" / f"{name}.log"

    def _info(self, name: str) -> Any:
        return self._rpc().getProcessInfo(self._full_name(name))

    def _rpc(self) -> Any:
        self.check()
        return ServerProxy(f"http://stack:{self._password}@{HOST}:{self._port}/RPC2").supervisor

    def _full_name(self, name: str) -> str:
        if name not in self._processes:
            raise StackError(f"No process is named {name}. There are: {', '.join(self._processes)}")
        return f"{_group(self._processes[name])}:{name}"

    def _configuration(self) -> configparser.RawConfigParser:
        # Paths are relative to the state folder, whose name may hold anything.
        sections: dict[str, dict[str, object]] = {
            "supervisord": {
                "nodaemon": True,
                "logfile": os.devnull,
                "logfile_maxbytes": 0,
                "pidfile": "run/supervisord.id",
                "childlogdir": "logs",
            },
            # TCP, since a socket file's path is limited to about 100 bytes.
            "inet_http_server": {
                "port": f"{HOST}:{self._port}",
                "username": "stack",
                "password": self._password,
            },
            "rpcinterface:supervisor": {
                "supervisor.rpcinterface_factory": "supervisor.rpcinterface:make_main_rpcinterface"
            },
        }
        for name, process in self._processes.items():
            group = sections.setdefault(
                f"group:{_group(process)}",
                {"priority": 1 if process.is_server else 2, "programs": ""},
            )
            group["programs"] = f"{group['programs']},{name}".lstrip(",")
            sections[f"program:{name}"] = {
                "command": shlex.join(launcher(Path(f"run/{name}.json"))).replace("%", "%%"),
                "autostart": False,
                "autorestart": True,
                "startsecs": 0,  # never give up on a process
                "stopsignal": process.stop_signal.name,
                "stopwaitsecs": STOP_SECONDS,
                "killasgroup": True,
                "redirect_stderr": True,
                "stdout_logfile": f"logs/{name}.log",
                "stdout_logfile_backups": 1,
            }
        configuration = configparser.RawConfigParser()
        configuration.read_dict(sections)
        return configuration


def _group(process: Process) -> str:
    return "servers" if process.is_server else "app"
