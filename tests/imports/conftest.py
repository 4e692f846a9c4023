import io
from dataclasses import dataclass

import pytest
from django.core.management import CommandError, call_command

from preferences.models import Category


@dataclass
class Outcome:
    output: str
    error: str  # empty when the command would exit with 0


@pytest.fixture
def categories(db):
    Category.objects.create(key="offers", name="Offers", kind="marketing", opt_in=["sms"])
    Category.objects.create(key="security", name="Security", kind="critical")


@pytest.fixture
def run(categories, tmp_path):
    """Runs `users import` on a file with this content."""

    def run(content, *options, name="users"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        output = io.StringIO()
        try:
            call_command("users", "import", str(path), *options, stdout=output)
        except CommandError as error:
            return Outcome(output.getvalue(), str(error))
        return Outcome(output.getvalue(), "")

    return run


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("notifyhub.imports.table.BATCH", 2)
    monkeypatch.setattr("notifyhub.imports.uploads.BATCH", 2)
