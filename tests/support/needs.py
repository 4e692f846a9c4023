"""What a test needs from its machine. Without it the test is skipped, or fails under CI=true."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from notifyhub.local import programs
from notifyhub.local.errors import StackError


def unavailable(what):
    __tracebackhide__ = True
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"Needs {what}", pytrace=False)
    pytest.skip(f"Needs {what}")


def need_program(name, package=None):
    """The path of a program: the installed one, or else conda-forge's."""
    try:
        return programs.program(name, package)
    except StackError as error:
        unavailable(f"{name}. {error}")


def debian_program(name, package=None):
    """The path of one that conda-forge lacks: the installed one, or else, as root, Debian's."""

    def installed():
        return shutil.which(name) or shutil.which(name, path="/usr/sbin")

    if not installed() and os.geteuid() == 0 and shutil.which("apt-get"):
        env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        with Path(tempfile.gettempdir(), "notifyhub-apt.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # tests run side by side, and apt does not wait
            subprocess.run(["apt-get", "update"], env=env)
            subprocess.run(
                ["apt-get", "install", "-y", "--no-install-recommends", package or name], env=env
            )
    return installed()
