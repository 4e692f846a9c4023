"""What a test needs from its machine. Without it the test is skipped, or fails under CI=true."""

import os

import pytest

from notifyhub.local import programs
from notifyhub.local.errors import StackError


def unavailable(what):
    __tracebackhide__ = True
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"Needs {what}", pytrace=False)
    pytest.skip(f"Needs {what}")


def need_program(name, package=None):
    """The path of a program: the installed one, or else conda-forge's."""
    try:
        return programs.program(name, package)
    except StackError as error:
        unavailable(f"{name}. {error}")
