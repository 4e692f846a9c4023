"""The `sandbox` fixture: one server for the session, reset for each test."""

import subprocess
import sys
from contextlib import contextmanager

import pytest
import yaml

from notifyhub.local.ports import free_port, is_listening
from notifyhub.local.sandbox.client import SandboxClient
from notifyhub.local.sandbox.credentials import prepare
from tests.support.waiting import wait_for


class RunningSandbox(SandboxClient):
    def __init__(self, url, providers_file, process):
        super().__init__(url)
        self.providers_file = providers_file
        self.process = process

    def options(self, name):
        """One provider's entry in the providers file."""
        channels = yaml.safe_load(self.providers_file.read_text())
        return next(p for providers in channels.values() for p in providers if p["name"] == name)


@contextmanager
def run_sandbox(state_dir):
    port = free_port()
    providers_file = prepare(state_dir, port, free_port(), free_port())
    process = subprocess.Popen(
        [sys.executable, "-m", "notifyhub.local.sandbox", state_dir, str(port)]
    )
    try:
        wait_for(lambda: is_listening(port) or process.poll() is not None, what="the sandbox")
        assert process.poll() is None, "the sandbox exited as it started"
        yield RunningSandbox(f"http://127.0.0.1:{port}", providers_file, process)
    finally:
        process.terminate()
        process.wait(10)


@pytest.fixture(scope="session")
def sandbox_server(tmp_path_factory):
    """For fixtures that outlive a test. It posts no receipts until `set_public_url`."""
    with run_sandbox(tmp_path_factory.mktemp("sandbox")) as server:
        yield server


@pytest.fixture
def sandbox(sandbox_server):
    sandbox_server.reset()
    return sandbox_server
