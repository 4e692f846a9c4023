"""The `stack` fixture, the `stack` marker, and a guard that no test goes without the marker.

Every stack starts a Redis, whichever process starts the stack. So a test without the marker finds
a decoy in place of `redis-server`, and fails if anything ran it.
"""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from notifyhub.local.stack import Stack

UNMARKED = "This test starts a stack or a Redis of its own. Mark it with @pytest.mark.stack."


class Decoy:
    def __init__(self, folder):
        self._folder, self.note = folder, Path(folder, "was-run")
        program = Path(folder, "redis-server")
        program.write_text(
            f"#!/bin/sh\n: > {shlex.quote(str(self.note))}\necho '{UNMARKED}'\nexit 1\n"
        )
        program.chmod(0o755)

    def set_on_path(self, wanted):
        """Returns whether it was there before."""
        before = os.environ["PATH"].split(os.pathsep)
        others = [folder for folder in before if folder != self._folder]
        os.environ["PATH"] = os.pathsep.join([self._folder, *others] if wanted else others)
        return self._folder in before


class SharedStack(ExitStack):
    running = None

    def close(self):
        self.running = None
        super().close()


DECOY = pytest.StashKey[Decoy]()
SHARED = pytest.StashKey[SharedStack]()


def pytest_configure(config):
    config.addinivalue_line("markers", "stack: starts a stack, so `make check` leaves it out")
    folder = TemporaryDirectory(prefix="notifyhub-decoy-")
    config.add_cleanup(folder.cleanup)
    config.stash[DECOY] = Decoy(folder.name)
    config.stash[SHARED] = SharedStack()
    config.add_cleanup(config.stash[SHARED].close)


def pytest_itemcollected(item):
    if "stack" in item.fixturenames:
        item.add_marker(pytest.mark.stack)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    item.config.stash[DECOY].set_on_path(not item.get_closest_marker("stack"))


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef, request):
    """The Redis that all tests share is no stack."""
    if fixturedef.argname != "servers":
        return (yield)
    decoy = request.config.stash[DECOY]
    was_on_path = decoy.set_on_path(False)
    try:
        return (yield)
    finally:
        decoy.set_on_path(was_on_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    try:
        return (yield)
    finally:
        if nextitem is None or "stack" not in nextitem.fixturenames:
            item.config.stash[SHARED].close()
        if (note := item.config.stash[DECOY].note).exists():
            note.unlink()
            pytest.fail(UNMARKED, pytrace=False)


@pytest.fixture
def stack(pytestconfig, tmp_path_factory):
    """Every process, with a database of its own. Tests share it, so leave it running.

    They run one after another, and it stops after the last, since an idle stack uses CPU too.
    """
    shared = pytestconfig.stash[SHARED]
    if shared.running is None:
        shared.running = shared.enter_context(Stack(tmp_path_factory.mktemp("stack")))
    return shared.running
