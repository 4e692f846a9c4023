"""Critical pushes throughout a run, on a provider that no fault touches, and their waits."""

import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import yaml

from chaos.producer import Producer
from chaos.traffic import HEALTHY_APP, WATCHED, Notification
from notifyhub.local.ports import HOST, free_port
from notifyhub.local.sandbox.client import SandboxClient
from notifyhub.local.sandbox.credentials import prepare
from notifyhub.local.services import NOTIFYHUB
from notifyhub.local.stack import Stack
from notifyhub.local.state import inherited_env
from notifyhub.local.supervision import same_code_env

QUEUE = "push.high"
INTERVAL = 0.1  # seconds
THREADS = 64  # so that a call that is held up does not put off the next


class Trickle:
    """Posts the critical pushes with its own API key, as another team's service would."""

    def __init__(self, stack: Stack) -> None:
        key = stack.run("keys", "create", "trickle").stdout.split()[-1]
        self.producer = Producer(stack.url, key)
        self.due: dict[Notification, float] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = Event()
        with ThreadPoolExecutor(THREADS) as pool:
            calls = pool.submit(self._post_until, stop, pool)
            try:
                yield
            except BaseException:
                self.producer.give_up.set()
                raise
            finally:
                stop.set()
            for call in calls.result():
                call.result()

    def _post_until(self, stop: Event, pool: ThreadPoolExecutor) -> list[Future[None]]:
        began, calls = time.time(), list[Future[None]]()
        while not stop.wait((due := began + len(calls) * INTERVAL) - time.time()):
            user = WATCHED[len(calls) % len(WATCHED)]
            notification = Notification(f"alarm-{len(calls)}", "alarm", user, ("push",))
            self.due[notification] = due
            calls.append(pool.submit(self._post, notification))
        return calls

    def _post(self, notification: Notification) -> None:
        """Time with no web process is left out, since a load balancer would use another."""
        self.due[notification] += self.producer.post([notification]).unheard


@contextmanager
def healthy_vendor(stack: Stack) -> Iterator[SandboxClient]:
    """A second sandbox, added to the providers file as the APNs of another app."""
    folder, port = stack.state_dir / "healthy-vendor", free_port()
    [apns, *_] = _read(prepare(folder, port, free_port(), free_port()))["push"]
    apns |= {"name": "healthy", "app": HEALTHY_APP, "key_file": str(folder / apns["key_file"])}
    file = Path(stack.env["NOTIFYHUB_PROVIDERS"])
    providers = _read(file)
    providers["push"].append(apns)
    file.write_text(yaml.safe_dump(providers, sort_keys=False))
    command = [*NOTIFYHUB, "sandbox", f"--state={folder}", "--prepared", f"--port={port}"]
    env = inherited_env() | same_code_env() | stack.env
    with (
        (stack.state_dir / "logs/healthy-vendor.log").open("w") as log,
        subprocess.Popen(command, env=env, stdout=log, stderr=log) as process,
    ):
        try:
            yield SandboxClient(f"http://{HOST}:{port}")
        finally:
            process.kill()


def _read(file: Path) -> Any:
    return yaml.safe_load(file.read_text())
