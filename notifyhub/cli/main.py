"""The `notifyhub` command: Django's manage.py, with plain errors for a bad environment."""

import os
import sys

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from django.db import InterfaceError, OperationalError

from notifyhub.cli import environment
from notifyhub.cli.startup_checks import refuse_if_unsafe


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "notifyhub.settings")
    try:
        _run(sys.argv[1:])
    except (ImproperlyConfigured, InterfaceError, OperationalError) as error:
        if "--traceback" in sys.argv:
            raise
        cause = str(error).strip().partition("\n")[0]
        is_setting = isinstance(error, ImproperlyConfigured)
        sys.exit(cause if is_setting else f"PostgreSQL is not available: {cause}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(arguments: list[str]) -> None:
    command = arguments[0] if arguments and not {"-h", "--help"} & set(arguments) else "help"
    if command == "catalog" and any(word.partition("=")[0] == "--url" for word in arguments):
        command = "catalog --url"
    environment.prepare(command)
    if missing := environment.missing(command):
        django.setup()
        if command in get_commands():  # a mistyped command gets Django's suggestion instead
            raise ImproperlyConfigured(
                f"Set {', '.join(missing)} to run `notifyhub {command}`, "
                "or start `notifyhub dev` in this folder, or name its folder in NOTIFYHUB_STATE."
            )
    if command in environment.PRODUCTION:
        refuse_if_unsafe(sends=command in environment.SENDING)
    execute_from_command_line(["notifyhub", *arguments])
