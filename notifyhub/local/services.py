"""The stack's own processes. To add one, add a line to `services`."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from notifyhub.core import queues
from notifyhub.local.launch import Launch
from notifyhub.local.ports import HOST
from notifyhub.local.supervision import Process

NOTIFYHUB = (sys.executable, "-m", "notifyhub")
PORTS = ("web", "socket", "flower", "sandbox", "apns", "smtp")


@dataclass(frozen=True)
class Service:
    process: Process
    is_ready: Callable[[], bool]
    needs_tables: bool = False  # the others start while the database is being set up
    heartbeat_file: Path | None = None


def services(state_dir: Path, ports: Mapping[str, int]) -> list[Service]:
    def http(name: str, *arguments: str, probe: str, needs_tables: bool = False) -> Service:
        launch = Launch([*NOTIFYHUB, *arguments, f"--port={ports[name]}"])
        return Service(Process(name, launch), partial(_answers, ports[name], probe), needs_tables)

    def celery(name: str, *arguments: str, needs_tables: bool = False) -> Service:
        file = state_dir / "run" / f"{name}.heartbeat"
        launch = Launch([*NOTIFYHUB, *arguments, f"--heartbeat-file={file}"])
        return Service(Process(name, launch), file.exists, needs_tables, file)

    return [
        http("web", "serve", probe="/readyz", needs_tables=True),
        http("socket", "socket", probe="/healthz"),
        celery("beat", "beat", needs_tables=True),
        *(celery(queue, "worker", queue) for queue in queues.ALL),
        http("flower", "flower", probe="/healthcheck"),
        http("sandbox", "sandbox", f"--state={state_dir / 'sandbox'}", "--prepared", probe="/"),
    ]


def _answers(port: int, path: str) -> bool:
    connection = HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
