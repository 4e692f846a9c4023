import os
import secrets

import pytest
from django.core.exceptions import ImproperlyConfigured

from notifyhub.cli.startup_checks import refuse_if_unsafe
from notifyhub.local.ports import free_port
from tests.support.processes import notifyhub


def production(**changes):
    servers = {name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL")}
    own = {
        "NOTIFYHUB_SECRET_KEY": secrets.token_hex(32),
        "NOTIFYHUB_PUBLIC_URL": "https://notify.example.com",
    }
    return servers | own | changes


@pytest.mark.parametrize(
    "secret", ["", "hunter2", "ab" * 40, "django-insecure-" + "0123456789" * 5, "ChangeMe-0123" * 4]
)
def test_a_weak_secret_is_refused(settings, secret):
    settings.SECRET_KEY = secret

    with pytest.raises(ImproperlyConfigured, match="NOTIFYHUB_SECRET_KEY is too weak"):
        refuse_if_unsafe(sends=False)


def test_only_the_dev_stack_may_debug(settings):
    settings.DEBUG = settings.DEV_STACK = True
    refuse_if_unsafe(sends=True)

    settings.DEV_STACK = False
    with pytest.raises(ImproperlyConfigured, match="NOTIFYHUB_DEBUG is on"):
        refuse_if_unsafe(sends=True)


def test_a_process_that_never_sends_needs_no_providers(settings, tmp_path):
    settings.PROVIDERS_FILE = str(tmp_path / "not-mounted.yaml")
    refuse_if_unsafe(sends=False)

    with pytest.raises(ImproperlyConfigured, match=r"not-mounted\.yaml"):
        refuse_if_unsafe(sends=True)


def test_serve_names_every_fault_in_one_line_and_does_not_start(tmp_path):
    (tmp_path / "providers.yaml").write_text("email: [{name: mail, adapter: pigeon}]")
    env = production(
        NOTIFYHUB_SECRET_KEY="hunter2", NOTIFYHUB_DEBUG="1", NOTIFYHUB_PROVIDERS="providers.yaml"
    )

    result = notifyhub("serve", "--port", free_port(), cwd=tmp_path, **env)

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    for fault in ("too weak", "DEBUG is on", "adapter: must be one of"):
        assert fault in result.stderr
    assert "hunter2" not in result.stderr


def test_check_deploy_is_clean(tmp_path, sandbox):
    env = production(NOTIFYHUB_PROVIDERS=str(sandbox.providers_file))

    result = notifyhub("check", "--deploy", "--fail-level", "WARNING", cwd=tmp_path, **env)

    assert (result.returncode, result.stderr) == (0, "")
    assert "no issues" in result.stdout
