"""Comparing with another commit, on a small repository whose cases start no stack."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import __main__ as bench
from benchmarks import checkout
from benchmarks.cases import CASES
from benchmarks.checkout import Checkout, CheckoutError, of_commit
from benchmarks.comparison import compare, rows
from benchmarks.figures import Invalid

RUNNING = """
from pathlib import Path
from benchmarks.figures import Invalid, Spread, Target

def run_case(case, scale, runs):
    if case == "fcm":
        raise Invalid("3 missing")
    if case == "smtp":
        raise SystemExit(3)
    speed = int(Path("speed").read_text())
    with Path("../turns").open("a") as turns:
        print(speed, file=turns)
    return {"push": {"a second": Spread.of([speed * scale])}, "ms": Target(Spread.of([7]), 9)}
"""


def git(folder, *arguments):
    author = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
    return subprocess.check_output(["git", *author, *arguments], cwd=folder, text=True).strip()


def project(folder, speed):
    files = {
        "speed": str(speed),
        "benchmarks/__init__.py": "",
        "benchmarks/cases.py": "CASES = {name: name for name in ('push', 'fcm', 'smtp')}",
        "benchmarks/figures.py": (checkout.ROOT / "benchmarks/figures.py").read_text(),
        "benchmarks/running.py": RUNNING,
        "notifyhub/__init__.py": "",
        "notifyhub/local/errors.py": "class StackError(Exception): ...",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return Checkout(folder.name, folder, Path(sys.executable))


@pytest.fixture
def repository(tmp_path):
    """HEAD~2 has no benchmarks, HEAD~1 has the speed 100, and HEAD 200."""
    folder = tmp_path / "repository"
    folder.mkdir()
    git(folder, "init", "--quiet")
    git(folder, "commit", "--allow-empty", "--message=Start")
    for speed in (100, 200):
        project(folder, speed)
        git(folder, "add", ".")
        git(folder, "commit", f"--message=Reach {speed}")
    return folder


@pytest.fixture
def installed(monkeypatch):
    """The commits that were installed. Each gets this Python, since pip needs the network."""
    names = []

    def install(commit):
        names.append(commit.name)
        commit.python.parent.mkdir(parents=True)
        commit.python.symlink_to(sys.executable)

    monkeypatch.setattr(checkout, "_install", install)
    return names


def test_a_commit_is_installed_once_and_runs_its_own_code(repository, installed, tmp_path):
    commit = git(repository, "rev-parse", "HEAD~1")

    peer = of_commit("HEAD~1", tmp_path / "cache", repository)

    assert of_commit(commit, tmp_path / "cache", repository) == peer
    assert installed == [commit[:7]]
    assert peer.measure("push", 0.5) == {"push": {"a second": 50}, "ms": 7}


def test_a_portable_case_is_this_trees_code_on_the_commits_modules_under_todays_names(
    tmp_path, monkeypatch
):
    ours, peer = project(tmp_path / "new", 150), project(tmp_path / "old", 100)
    (peer.root / "notifyhub/queues.py").write_text("ALL = 'of the commit'")
    (peer.root / "notifyhub/local/launch.py").touch()
    (peer.root / "notifyhub/local/supervision.py").write_text("Process = Supervisor = 'renamed'")
    for name in ("former_names.py", "checkout_entry.py"):
        shutil.copy(checkout.ENTRY.with_name(name), ours.root / "benchmarks")
    (ours.root / "benchmarks/cases.py").write_text("CASES = {'flood': None}")
    (ours.root / "benchmarks/running.py").write_text(
        "from notifyhub.core import queues\n"
        "from notifyhub.local.launch import Process\n"
        "def run_case(*_): return {'queues': queues.ALL, 'process': Process}"
    )
    monkeypatch.setattr(checkout, "ENTRY", ours.root / "benchmarks/checkout_entry.py")

    assert peer.measure("flood", 1) == {"queues": "of the commit", "process": "renamed"}


def test_an_install_that_failed_is_not_taken_for_a_whole_one(
    repository, installed, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setattr(checkout, "_install", lambda _: subprocess.run(["false"], check=True))
        with pytest.raises(CheckoutError, match="Could not install HEAD"):
            of_commit("HEAD", tmp_path / "cache", repository)

    assert of_commit("HEAD", tmp_path / "cache", repository).python.exists()


@pytest.mark.parametrize(
    ("revision", "folder", "message"),
    [
        ("nonsense", ".", "'nonsense' is not a commit"),
        ("", ".", "'' is not a commit"),
        ("--all", ".", "'--all' is not a commit"),
        ("HEAD:speed", ".", "is not a commit"),
        ("HEAD~2", ".", "HEAD~2 has no benchmarks"),
        ("HEAD", "..", "is not a git checkout"),
        ("HEAD", "benchmarks", "is not a git checkout"),
    ],
)
def test_what_cannot_be_run_is_explained(repository, tmp_path, revision, folder, message):
    with pytest.raises(CheckoutError, match=message):
        of_commit(revision, tmp_path / "cache", repository / folder)
    assert not (tmp_path / "cache").exists()


def test_the_sides_take_turns_and_each_figure_gets_a_ratio(tmp_path):
    table = compare(project(tmp_path / "new", 150), project(tmp_path / "old", 100), "push", 1, 3)

    assert (tmp_path / "turns").read_text().split() == ["150", "100", "100", "150", "150", "100"]
    assert table == [
        "               new   old   new / old",
        "  push",
        "    a second   150   100   1.5",
        "  ms           7     7     1",
    ]


def test_a_ratio_is_taken_within_each_run():
    ours, theirs = ([{"speed": speed} for speed in side] for side in ([2, 9, 4], [1, 3, 8]))

    assert list(rows(ours, theirs)) == [("  speed", "4 (2 to 9)", "3 (1 to 8)", "2 (0.5 to 3)")]


def test_figures_that_cannot_be_divided_are_shown_without_a_ratio():
    ours = [
        {"errors": 1, "with": "2 threads", "new": {"MB": 5}},
        {"errors": 1, "with": "4 threads"},
    ]
    theirs = [{"errors": 0, "with": "2 threads", "old": 3}] * 2

    assert list(rows(ours, theirs)) == [
        ("  errors", "1", "0", "-"),
        ("  with", "2 threads; 4 threads", "2 threads", "-"),
        ("  new", "", "", ""),
        ("    MB", "5", "-", "-"),
        ("  old", "-", "3", "-"),
    ]


@pytest.mark.parametrize(
    ("case", "message"), [("fcm", "In old: 3 missing"), ("smtp", "In old: it ended with status 3")]
)
def test_a_run_that_fails_names_its_side(tmp_path, case, message):
    with pytest.raises(Invalid, match=message):
        project(tmp_path / "old", 100).measure(case, 1)


def test_a_named_case_must_be_the_peers_too_unless_this_tree_drives_it(tmp_path, capsys):
    peer = project(tmp_path / "old", 100)

    with pytest.raises(CheckoutError, match=r"^old has no case named burst\.$"):
        bench._shared_cases(peer, ["push", "footprint", "flood", "burst"])
    portable = {name for name, case in CASES.items() if case.portable}
    assert {*bench._shared_cases(peer, [])} == {"footprint", "push", "fcm", "smtp", *portable}
    assert "burst" in capsys.readouterr().out
