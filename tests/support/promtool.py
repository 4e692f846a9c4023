"""promtool: the one on the PATH, else Debian's. conda-forge's `prometheus` comes without it."""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from notifyhub.local.programs import cache_dir
from tests.support.needs import unavailable

PACKAGES = ("promtool", "prometheus")  # older releases have it in the server's package


def promtool(*arguments, **more):
    done = subprocess.run([_path(), *arguments], capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr


@cache
def _path():
    if installed := shutil.which("promtool"):
        return installed
    kept = cache_dir() / "promtool"
    if not kept.exists() and shutil.which("apt-get") and not _unpack(kept) and os.geteuid() == 0:
        subprocess.run(["apt-get", "update"])
        _unpack(kept)
    if not kept.exists():
        unavailable("promtool on the PATH. It comes with Prometheus.")
    return kept


def _unpack(target):
    """Unpacked and not installed, which would start a server."""
    target.parent.mkdir(parents=True, exist_ok=True)
    for package in PACKAGES:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            subprocess.run(["apt-get", "download", package], cwd=folder)
            for archive in Path(folder).glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", archive, folder], check=True)
                Path(folder, "usr/bin/promtool").replace(target)
                return True
    return False
