"""What a run's figures were measured on, and whether it had that machine to itself."""

import os
import platform
import re
import subprocess
from pathlib import Path

import psutil

from notifyhub.local import programs


def describe() -> str:
    postgres = subprocess.check_output([programs.postgres_folder() / "postgres", "-V"], text=True)
    return (
        f"{os.cpu_count()} cores of {_processor()}, {psutil.virtual_memory().total / 2**30:.0f} GB,"
        f" Python {platform.python_version()}, PostgreSQL {postgres.split()[2]};"
        f" {psutil.cpu_percent(0.5):.0f}% busy before the run"
    )


def stolen_seconds() -> float:
    """So far, of a core's time: what a virtual machine's host gave to others while it had work."""
    return float(getattr(psutil.cpu_times(), "steal", 0))


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    model = info.exists() and re.search(r"model name\s*: (.+)", info.read_text())
    return model[1] if model else platform.machine()
