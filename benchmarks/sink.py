"""The vendor of every benchmark: nginx, which accepts each request and logs all of it."""

import grp
import json
import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from string import Template
from typing import BinaryIO, NamedTuple

import yaml

from benchmarks.figures import Invalid
from benchmarks.processes import supervised, wait_until
from notifyhub.local import programs
from notifyhub.local.launch import Launch
from notifyhub.local.ports import HOST, free_port, is_listening
from notifyhub.sandbox import credentials


class Arrival(NamedTuple):
    at: float  # as from time.time(), to the millisecond
    path: str
    body: str


class Sink:
    def __init__(self, folder: Path, pid: int, port: int, http2_port: int, log: BinaryIO) -> None:
        self.pid = pid
        self.url = f"http://{HOST}:{port}"
        self.http2_url = f"http://{HOST}:{http2_port}"
        self.providers_file = _write_providers(folder, port, http2_port)
        self.apns_key_file = folder / "apns.p8"
        self._log = log
        self._untaken = bytearray()
        self._count = 0

    def count(self) -> int:
        """The requests that have come since `take`. It parses nothing, so it is cheap to poll."""
        news = self._log.read()
        self._untaken += news
        self._count += news.count(b"\n")
        return self._count

    def wait_for(self, count: int) -> None:
        """Waits for as long as requests keep coming."""
        while (seen := self.count()) < count:
            what = f"the sink, which has {seen:,} of {count:,} requests"
            wait_until(partial(self._has_more_than, seen), what)

    def take(self) -> list[Arrival]:
        self.count()
        *whole, self._untaken = self._untaken.split(b"\n")
        self._count = 0
        return [Arrival(*json.loads(line)) for line in whole]

    def _has_more_than(self, count: int) -> bool:
        return self.count() > count


def _write_providers(folder: Path, port: int, http2_port: int) -> Path:
    """The sandbox's accounts, at the sink's ports."""
    path = credentials.prepare(folder, port, http2_port, smtp_port=port)
    providers = yaml.safe_load(path.read_text())
    # In cleartext FCM takes 50 requests at once and not 500, which would cap every push batch.
    providers["push"] = [entry for entry in providers["push"] if entry["adapter"] == "apns"]
    path.write_text(yaml.safe_dump(providers))
    return path


class _Configuration(Template):
    delimiter = "@"  # nginx has the dollar sign


@contextmanager
def running_sink(folder: Path) -> Iterator[Sink]:
    folder.mkdir()
    port, http2_port = free_port(), free_port()
    template = _Configuration(Path(__file__).with_name("nginx.conf").read_text())
    configuration = folder / "nginx.conf"
    user = f"{pwd.getpwuid(os.geteuid()).pw_name} {grp.getgrgid(os.getegid()).gr_name}"
    configuration.write_text(
        template.substitute(folder=folder, user=user, host=HOST, port=port, http2_port=http2_port)
    )
    launch = Launch([str(programs.program("nginx")), "-e", "stderr", "-c", str(configuration)])
    with (
        supervised(folder, launch, partial(is_listening, http2_port)) as pid,
        (folder / "arrivals.log").open("rb") as log,
    ):
        yield Sink(folder, pid, port, http2_port, log)


def check_pushes(arrivals: list[Arrival], texts: dict[str, str]) -> None:
    """Each device token in `texts` got one push, with that text, and no other token got any."""
    received = {
        arrival.path.removeprefix("/3/device/"): json.loads(arrival.body)["aps"]["alert"]["body"]
        for arrival in arrivals
    }
    faults = {
        "missing": len(texts.keys() - received.keys()),
        "unexpected": len(received.keys() - texts.keys()),
        "repeated": len(arrivals) - len(received),
        "with the wrong text": sum(texts.get(key, text) != text for key, text in received.items()),
    }
    if found := [f"{count:,} {fault}" for fault, count in faults.items() if count]:
        raise Invalid(f"Pushes at the sink: {', '.join(found)}.")
