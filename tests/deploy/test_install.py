"""NotifyHub installed away from its checkout, and the lock files."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.needs import need_program
from tests.support.processes import bare_env

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments)], check=True)


def files(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for package in PACKAGES
        for path in (folder / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for package in PACKAGES:
        shutil.copytree(ROOT / package, folder / package)
    return folder


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    """The site-packages of a new virtualenv that has the wheel, and borrows our dependencies."""
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", *OFFLINE, "--wheel-dir", folder, source)
    prefix = folder / "an environment"
    venv.create(prefix, symlinks=True)
    pip("--python", prefix / "bin/python", "install", *OFFLINE, *folder.glob("*.whl"))
    (packages,) = prefix.glob("lib/*/site-packages")
    # A folder added this way has its own .pth files ignored, so the checkout stays out of reach.
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return packages


def test_the_wheel_holds_every_file_of_every_package(source, installed):
    assert files(installed) == files(source)


@pytest.mark.stack
def test_the_demo_runs_from_the_wheel_and_leaves_nothing_behind(installed, tmp_path):
    result = subprocess.run(
        [installed.parents[2] / "bin/notifyhub", "demo"],
        cwd=tmp_path,
        env=bare_env(PYTHONPATH=""),
        capture_output=True,
        text=True,
        timeout=400,
    )

    assert result.returncode == 0, result.stdout + result.stderr
    assert "order_shipped" in result.stdout
    for sent in ("Quinn and 1 more commented", "Still want the kettle?", "A new task at Acme"):
        assert sent in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_git_url_installs_the_same_files_as_the_wheel(source, installed, tmp_path, monkeypatch):
    git = need_program("git")
    monkeypatch.setenv("PATH", str(git.parent), prepend=os.pathsep)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Everything"]):
        subprocess.run([git, *arguments], cwd=source, check=True, capture_output=True)

    pip("install", *OFFLINE, "--target", tmp_path, f"git+{source.as_uri()}")

    assert files(tmp_path) == files(installed)
    assert (tmp_path / "bin/notifyhub").exists()


@pytest.mark.parametrize(("name", "extras"), [("requirements", []), ("requirements-dev", ["dev"])])
def test_the_lock_file_pins_every_dependency_and_names_no_index(name, extras):
    lines = (ROOT / f"{name}.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in pins}
    project = PROJECT["project"]
    wanted = project["dependencies"] + [
        line for extra in extras for line in project["optional-dependencies"][extra]
    ]

    for requirement in map(Requirement, wanted):
        version = versions.get(canonicalize_name(requirement.name))
        assert version, f"{requirement.name} is not locked: run `make lock`"
        assert version in requirement.specifier
    assert not any("://" in line for line in lines)
