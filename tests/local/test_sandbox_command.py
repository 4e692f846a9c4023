import subprocess

from notifyhub.local.ports import free_port, is_listening
from notifyhub.providers.config import load_providers
from tests.support.processes import NOTIFYHUB, bare_env
from tests.support.waiting import wait_for


def test_the_sandbox_runs_alone_and_names_a_providers_file_that_loads(tmp_path):
    ports = {option: free_port() for option in ("--port", "--apns-port", "--smtp-port")}
    command = [*NOTIFYHUB, "sandbox", *(f"{option}={port}" for option, port in ports.items())]

    with subprocess.Popen(
        command, cwd=tmp_path, env=bare_env(), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            wait_for(lambda: all(map(is_listening, ports.values())), timeout=60)
        finally:
            process.terminate()
        output, _ = process.communicate(timeout=30)

    providers = tmp_path / ".notifyhub-sandbox/providers.yaml"
    assert process.returncode == 0
    assert f"NOTIFYHUB_PROVIDERS={providers}\n" in output
    assert load_providers(providers)
