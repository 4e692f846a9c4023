"""Each case gets a new process, a new stack with an empty database, and a new sink."""

import multiprocessing
import os
import pkgutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import django

from benchmarks.cases import Case
from benchmarks.figures import Figures
from benchmarks.rig import Rig
from benchmarks.sink import running_sink
from notifyhub.local.stack import Stack
from notifyhub.local.state import inherited_env


def run_case(case: Case, scale: float, runs: int) -> Figures:
    # Django reads its settings once in a process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run, case, scale, runs).result()


def _empty_catalog(folder: str) -> Path:
    """The starter catalog's cap would stay, since applying a catalog deletes nothing."""
    path = Path(folder, "empty.yaml")
    path.write_text("types: {}")
    return path


def _run(case: Case, scale: float, runs: int) -> Figures:
    with (
        tempfile.TemporaryDirectory(prefix="notifyhub-bench-") as folder,
        running_sink(Path(folder, "sink")) as sink,
        Stack(
            Path(folder, "stack"), None, _empty_catalog(folder), sink.providers_file, ()
        ) as stack,
    ):
        env = inherited_env() | stack.env | {"DJANGO_SETTINGS_MODULE": "notifyhub.settings"}
        os.environ.clear()
        os.environ.update(env)
        django.setup()
        figures: Figures = pkgutil.resolve_name(case.function)(
            Rig(stack, sink, Path(folder), scale, runs)
        )
        return figures
