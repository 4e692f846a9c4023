"""What a whole stack costs to start and to keep at rest.

This file also runs on other commits. So it uses only `Stack` and the HTTP APIs, as released.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.request import ProxyHandler, Request, build_opener

import psutil

from benchmarks.figures import Figures, Invalid

if TYPE_CHECKING:
    from notifyhub.local.stack import Stack

SEND_TIMEOUT = 120  # seconds
# Longer than the 20 s for which a worker goes on polling after its last message.
REST_SECONDS = 25
PRIORITIES = ("high", "bulk")
CONTENT = {
    "push": {"title": "Hello", "body": "{{ data.text }}"},
    "email": {"subject": "Hello", "html": "<p>{{ data.text }}</p>"},
    "sms": {"body": "{{ data.text }}"},
    "in_app": {"title": "Hello", "body": "{{ data.text }}"},
}
# Channels and services are listed here, so that both sides of a comparison run the same ones.
QUEUES = [f"{channel}.{priority}" for channel, priority in product(CONTENT, PRIORITIES)]
SERVICES = (
    *("web", "socket", "beat", "flower", "sandbox"),
    *(*QUEUES, "control", "callbacks", "background"),
)
SERVERS = {"postgres": "PostgreSQL", "redis": "Redis"}
OTHERS = "owner and supervisor"
USER = {
    "email": "ada@example.com",
    "phone": "+12025550142",
    "devices": [{"platform": "apns", "token": "a" * 64}, {"platform": "fcm", "token": "b" * 64}],
}


def measure() -> Figures:
    """The stack is this process and its descendants, so call it in a process of its own."""
    if sys.platform != "linux":
        raise Invalid("Only Linux reports PSS.")
    _compile_bytecode()
    with tempfile.TemporaryDirectory(prefix="notifyhub-bench-") as folder:
        catalog = Path(folder, "catalog.yaml")
        catalog.write_text(json.dumps(_catalog()))
        cpu_before, launched = cpu_seconds(psutil.Process()), time.monotonic()
        # Imported here, since that is part of the cost of starting.
        from notifyhub.local.stack import Stack

        with Stack(Path(folder, "stack"), catalog=catalog, only=SERVICES) as stack:
            seconds = time.monotonic() - launched
            cpu_ready = cpu_seconds(psutil.Process()) - cpu_before
            _send_on_every_queue(stack)
            cpu_sent = cpu_seconds(psutil.Process()) - cpu_before
            time.sleep(REST_SECONDS)
            pids = {name: stack.pid(name) for name in (*SERVERS, *SERVICES)}
            groups = by_service(psutil.Process(), pids)
            memory = {name: sum(map(_pss_mb, group)) for name, group in groups.items()}
    return {
        "CPU to start, s": cpu_ready,
        "CPU until every queue has sent, s": cpu_sent,
        "time to start, s": seconds,
        "memory at rest (PSS), MB": {
            **_totals(memory),
            "NotifyHub by service": {n: mb for n, mb in memory.items() if n not in SERVERS},
        },
        "processes": _totals({name: len(group) for name, group in groups.items()}),
    }


def cpu_seconds(root: psutil.Process) -> float:
    """Of a process and its descendants. One that has ended counts in its parent's times."""
    total = 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def by_service(
    root: psutil.Process, pids: Mapping[str, int | None]
) -> dict[str, list[psutil.Process]]:
    """`root` and its descendants, each once, under the nearest service at or above it."""
    family = [root, *root.children(recursive=True)]
    if lost := [name for name, pid in pids.items() if pid not in {each.pid for each in family}]:
        raise Invalid(f"Not running below the stack's owner: {', '.join(lost)}.")
    names = {pid: name for name, pid in pids.items()}
    groups: dict[str, list[psutil.Process]] = {name: [] for name in (*pids, OTHERS)}
    for process in family:
        with suppress(psutil.NoSuchProcess):
            line = (process, *process.parents())
            groups[next((names[p.pid] for p in line if p.pid in names), OTHERS)].append(process)
    return groups


def unsent(vendors: Iterable[Mapping[str, Any]], inbox: Iterable[Mapping[str, Any]]) -> list[str]:
    """The queues whose message has not arrived. Each message's text is its queue's name."""
    arrived = Counter((message["channel"], message["body"].strip()) for message in vendors)
    arrived.update(("in_app", message["body"]) for message in inbox)
    copies = dict.fromkeys(CONTENT, 1) | {"push": len(USER["devices"])}
    channels = {queue: queue.partition(".")[0] for queue in QUEUES}
    return [
        queue for queue, channel in channels.items() if arrived[channel, queue] < copies[channel]
    ]


def _compile_bytecode() -> None:
    root = Path(str(files("notifyhub"))).parent
    packages = [str(file.parent) for file in root.glob("*/__init__.py")]
    if subprocess.run([sys.executable, "-m", "compileall", "-q", *packages]).returncode:
        raise Invalid(f"The source in {root} could not be compiled.")


def _catalog() -> dict[str, Any]:
    common = {"category": "orders", "channels": list(CONTENT), "templates": {"en": CONTENT}}
    return {
        "categories": {"orders": {"name": "Orders", "kind": "transactional"}},
        "types": {priority: common | {"priority": priority} for priority in PRIORITIES},
    }


def _send_on_every_queue(stack: "Stack") -> None:
    api = f"{stack.url}/api/v1"
    for queue in QUEUES:
        channel, _, priority = queue.partition(".")
        what = {"type": priority, "channels": [channel], "data": {"text": queue}}
        whom = {"user_id": "ada", "user": USER}
        _call(f"{api}/notifications", stack.api_key, {**what, **whom, "idempotency_key": queue})
    token = _call(f"{api}/users/ada/token", stack.api_key, {})["token"]
    deadline = time.monotonic() + SEND_TIMEOUT
    while waiting := unsent(
        _call(f"{stack.sandbox_url}/control/messages"), _call(f"{api}/me/inbox", token)["results"]
    ):
        if time.monotonic() > deadline:
            raise Invalid(f"Nothing arrived in {SEND_TIMEOUT} s from {', '.join(waiting)}.")
        time.sleep(0.5)


def _call(url: str, key: str = "", body: object = None) -> Any:
    # urllib, since this process's memory counts.
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    request = Request(url, None if body is None else json.dumps(body).encode(), headers)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=SEND_TIMEOUT) as response:
            return json.load(response)
    except OSError as error:
        raise Invalid(f"{url}: {error}") from None


def _pss_mb(process: psutil.Process) -> float:
    with suppress(psutil.NoSuchProcess):
        return process.memory_full_info().pss / 1e6
    return 0


def _totals(amounts: Mapping[str, float]) -> dict[str, float]:
    return {
        "all": sum(amounts.values()),
        **{label: amounts[name] for name, label in SERVERS.items()},
        "NotifyHub": sum(amount for name, amount in amounts.items() if name not in SERVERS),
    }
