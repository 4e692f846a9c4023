"""The `sandbox` fixture: one server for the session, reset for each test."""

import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import pytest
import yaml
from cryptography.hazmat.primitives import serialization

from notifyhub.local.ports import free_port, is_listening
from notifyhub.local.sandbox.client import SandboxClient
from notifyhub.local.sandbox.credentials import prepare
from tests.support.waiting import wait_for


class RunningSandbox(SandboxClient):
    def __init__(self, url, providers_file, process):
        super().__init__(url)
        self.providers_file = providers_file
        self.process = process

    def channels(self):
        """The providers file."""
        return yaml.load(self.providers_file.read_text(), yaml.CSafeLoader)

    def options(self, name):
        """One provider's entry in the providers file."""
        return next(p for each in self.channels().values() for p in each if p["name"] == name)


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
    with (
        run_sandbox(tmp_path_factory.mktemp("sandbox")) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        # Each test builds its own adapters, and checking the same RSA key takes 50 ms each time.
        load_key = cache(serialization.load_pem_private_key)
        patch.setattr(serialization, "load_pem_private_key", load_key)
        yield server


@pytest.fixture
def sandbox(sandbox_server):
    sandbox_server.reset()
    return sandbox_server
