"""Runs with the stack's settings. `target.fill` starts it."""

import sys
from pathlib import Path

import django

django.setup()

from notifyhub.core.configfile import ConfigError  # noqa: E402
from notifyhub.local.demo.api import Refusal  # noqa: E402
from notifyhub.local.errors import StackError  # noqa: E402
from notifyhub.local.sample.filling import add_everything  # noqa: E402

try:
    sys.stdout.write(add_everything(Path(sys.argv[1])))
except (ConfigError, OSError, Refusal, StackError) as error:
    sys.exit(f"The sample data is incomplete. {error}")
