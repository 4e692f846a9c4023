from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.core.management.base import SystemCheckError

from notifyhub.monitoring.config import PREFIX, read_config


def test_blank_variables_mean_the_defaults_and_spaces_are_ignored():
    config = read_config({f"{PREFIX}DEAD_DEPTH": "", f"{PREFIX}DEAD_AGE": " 5m\n", "OTHER": "x"})
    assert (config.dead_depth, config.dead_age) == (100, timedelta(minutes=5))


@pytest.mark.parametrize(
    ("name", "value", "problem"),
    [
        ("DEAD_DEPTH", "0", "greater than 0"),
        ("DEAD_AGE", "60", "is not a duration"),
        ("EMAIL", "a@example.com; b@example.com", "not an email address"),
        ("SLACK_URL", "example.com/hidden", "valid URL"),
        ("SLACK_URL", "ftp://example.com/hidden", "'http' or 'https'"),
        ("WEBHOOK_SECRET", "hidden words", "random bytes in base64"),
        ("WEBHOOK_URL", "https://example.com/hidden", "Set both"),
        ("EMIAL", "a@example.com", "no such variable"),
    ],
)
def test_a_mistake_names_its_variable_and_keeps_secrets(name, value, problem):
    with pytest.raises(ImproperlyConfigured, match=problem) as raised:
        read_config({PREFIX + name: value})
    assert PREFIX + name in str(raised.value)
    assert "hidden" not in str(raised.value)


def test_a_mistake_fails_the_checks_that_serve_runs(monkeypatch):
    monkeypatch.setenv(f"{PREFIX}DEAD_AGE", "soon")
    with pytest.raises(SystemCheckError, match=f"{PREFIX}DEAD_AGE"):
        call_command("check")
