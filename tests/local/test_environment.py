"""What commands say when their environment is missing or wrong."""

import socket

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command

from notifyhub.cli import environment
from tests.support.needs import unavailable
from tests.support.processes import notifyhub

VARIABLES = ["DATABASE_URL", "REDIS_URL", "NOTIFYHUB_SECRET_KEY"]


@pytest.mark.parametrize("arguments", [[], ["--help"], ["worker", "--help"]])
def test_help_needs_no_environment(tmp_path, arguments):
    result = notifyhub(*arguments, cwd=tmp_path)

    assert (result.returncode, result.stderr) == (0, "")
    assert "worker" in result.stdout


def test_a_production_command_names_all_that_is_missing_in_one_line(tmp_path):
    result = notifyhub("serve", cwd=tmp_path)

    assert result.returncode == 1
    assert result.stderr.startswith(f"Set {', '.join(VARIABLES)} to run `notifyhub serve`")
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("command", ["serve", "worker", "beat", "flower"])
@pytest.mark.parametrize("name", VARIABLES)
def test_each_production_command_needs_each_variable(monkeypatch, command, name):
    monkeypatch.setenv(name, "")

    assert environment.missing(command) == [name]


@pytest.mark.parametrize("name", ["DATABASE_URL", "REDIS_URL"])
def test_an_address_with_no_scheme_is_refused(monkeypatch, name):
    monkeypatch.setenv(name, "db.example.com:1234")

    with pytest.raises(ImproperlyConfigured, match=f"{name} must start with"):
        environment.prepare("worker")


def test_a_mistyped_command_gets_a_suggestion(tmp_path):
    assert "Did you mean worker?" in notifyhub("wroker", cwd=tmp_path).stderr


def test_worker_refuses_an_unknown_queue():
    with pytest.raises(CommandError, match=r"No queue is named 'push'\. Use: push\.high"):
        call_command("worker", "sms.high", "push")


@pytest.mark.parametrize("login", ["", "admin", "admin:", ":secret", "admin:a,b"])
def test_flower_refuses_to_start_without_a_login(monkeypatch, login):
    monkeypatch.setenv("NOTIFYHUB_FLOWER_AUTH", login)

    with pytest.raises(CommandError, match="NOTIFYHUB_FLOWER_AUTH"):
        call_command("flower")


def test_serve_does_not_share_a_port():
    taken = socket.create_server(("127.0.0.1", 0), reuse_port=True)

    with taken, pytest.raises(CommandError, match="in use"):
        call_command("serve", f"--port={taken.getsockname()[1]}")


@pytest.mark.parametrize(
    ("ci", "outcome"), [("true", pytest.fail.Exception), ("", pytest.skip.Exception)]
)
def test_a_missing_program_skips_a_test_but_fails_it_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)

    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="nginx") as raised:
        unavailable("nginx")

    assert raised.type is outcome
