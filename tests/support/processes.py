"""Running `notifyhub` as a user would, and watching what it starts."""

import os
import subprocess
import sys
from contextlib import contextmanager

from notifyhub.local.supervision import same_code_env
from tests.support.servers import KEPT

NOTIFYHUB = [sys.executable, "-m", "notifyhub"]


def bare_env(**variables):
    """The environment of someone who has configured nothing."""
    ours = ("DATABASE_URL", "DJANGO_", "NOTIFYHUB_", "REDIS_URL")
    env = {k: v for k, v in os.environ.items() if k in KEPT or not k.startswith(ours)}
    return env | same_code_env() | variables


def notifyhub(*arguments, cwd, **variables):
    return subprocess.run(
        [*NOTIFYHUB, *map(str, arguments)],
        cwd=cwd,
        env=bare_env(**variables),
        capture_output=True,
        text=True,
        timeout=240,
    )


@contextmanager
def running(*arguments, env, **options):
    """A `notifyhub` process in the background, stopped on leaving."""
    command = [*NOTIFYHUB, *map(str, arguments)]
    with subprocess.Popen(command, env=bare_env(**env), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def descendants(pid):
    parents = _living()
    found, newest = set(), {pid}
    while newest := {child for child, parent in parents.items() if parent in newest}:
        found |= newest
    return found


def still_running(pids):
    return set(pids) & set(_living())


def _living():
    table = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,stat="], text=True)
    rows = (line.split() for line in table.splitlines())
    return {int(pid): int(parent) for pid, parent, state in rows if not state.startswith("Z")}
