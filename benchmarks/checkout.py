"""A copy of the project in which cases can run: this tree, or a commit with its own packages."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benchmarks.cases import CASES
from benchmarks.figures import Figures, Invalid

ROOT = Path(__file__).resolve().parents[1]
ENTRY = Path(__file__).with_name("checkout_entry.py")


class CheckoutError(Exception):
    """The commit cannot be found, exported or installed."""


@dataclass(frozen=True)
class Checkout:
    name: str
    root: Path
    python: Path

    def measure(self, case: str, scale: float) -> Figures:
        """One run in a new process. Each figure is a number, a text or more figures."""
        if CASES[case].portable and self.root != ROOT:
            return dict(self._ask("portable", case, scale))
        if not CASES[case].standalone:
            return dict(self._ask("case", case, scale))
        module, _, function = CASES[case].function.partition(":")
        spec = find_spec(module)
        assert spec
        return dict(self._ask("standalone", spec.origin, function))

    def lacks(self, cases: list[str]) -> list[str]:
        """Those of this tree's cases that cannot run here."""
        own = self._ask("list")
        own += [name for name, case in CASES.items() if case.standalone or case.portable]
        return [name for name in cases if name not in own]

    def _ask(self, question: str, *arguments: object) -> Any:
        with tempfile.TemporaryDirectory(prefix="notifyhub-bench-") as folder:
            paths = [str(self.root)]
            if question == "portable":  # only this package comes from this tree
                Path(folder, "benchmarks").symlink_to(ENTRY.parent)
                paths.insert(0, folder)
            env = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONSAFEPATH": "1"}
            file = Path(folder, "answer.json")
            command = [str(part) for part in (self.python, ENTRY, file, question, *arguments)]
            # After Ctrl-C, `run` would kill the process while it is still removing its stack.
            with subprocess.Popen(command, cwd=self.root, env=env) as process:
                if process.wait():
                    raise Invalid(f"In {self.name}: it ended with status {process.returncode}.")
            answer = json.loads(file.read_text())
        if "error" in answer:
            raise Invalid(f"In {self.name}: {answer['error']}")
        return answer["result"]


THIS_TREE = Checkout("this tree", ROOT, Path(sys.executable))


def of_commit(revision: str, cache: Path, repository: Path = ROOT) -> Checkout:
    """Exports the commit into `cache` and installs its requirements there, the first time."""
    commit = _resolve(revision, repository)
    if _git(repository, "cat-file", "-e", f"{commit}:benchmarks/cases.py") is None:
        raise CheckoutError(f"{revision} has no benchmarks.")
    root = cache / f"{commit}-{sys.implementation.cache_tag}"
    checkout = Checkout(commit[:7], root, root / ".venv/bin/python")
    complete = root / ".complete"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                print(f"Installing {checkout.name} into {root}", flush=True)
                shutil.rmtree(root, ignore_errors=True)
                _export(commit, repository, root)
                _install(checkout)
                complete.touch()
    except (OSError, subprocess.CalledProcessError) as error:
        raise CheckoutError(f"Could not install {revision}: {error}") from None
    return checkout


def _resolve(revision: str, repository: Path) -> str:
    if not shutil.which("git"):
        raise CheckoutError("Running another commit needs git on the PATH.")
    # An unpacked copy may lie inside some other project's checkout.
    if _git(repository, "rev-parse", "--show-toplevel") != str(repository.resolve()):
        raise CheckoutError(f"{repository} is not a git checkout, so it has no other commit.")
    commit = _git(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if not commit:
        raise CheckoutError(f"{revision!r} is not a commit of {repository}.")
    return commit


def _git(repository: Path, *arguments: str) -> str | None:
    done = subprocess.run(["git", *arguments], cwd=repository, capture_output=True, text=True)
    return None if done.returncode else done.stdout.strip()


def _export(commit: str, repository: Path, root: Path) -> None:
    root.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=repository)
    subprocess.run(["tar", "-xf", "-"], input=archive, cwd=root, check=True)


def _install(checkout: Checkout) -> None:
    # pip would take a package that it finds on PYTHONPATH as installed.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    pip = [str(checkout.python), "-m", "pip", "install", "--disable-pip-version-check", "--quiet"]
    for command in (
        [sys.executable, "-m", "venv", ".venv"],
        [*pip, "--requirement", "requirements-dev.txt"],
        [*pip, "--no-deps", "--editable", "."],
    ):
        subprocess.run(command, cwd=checkout.root, env=env, check=True)
