"""Sets up a stack's database: tables, catalog, API key and admin login.

It runs as a process of its own, since the stack's owner may hold settings for another database.
"""

import argparse
import sys
from pathlib import Path

import django
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import CommandError, call_command

from notifyhub.core.configfile import ConfigError
from notifyhub.local.state import ADMIN_USER, Saved

PRODUCER = "dev"


def set_up(state_dir: Path, catalog: Path | None) -> None:
    from notifyhub.catalog import STARTER
    from notifyhub.providers.config import load_providers

    load_providers(Path(settings.PROVIDERS_FILE))
    call_command("migrate", verbosity=0, skip_checks=True)
    call_command("catalog", "apply", str(catalog or STARTER))
    saved = Saved.load(state_dir)
    saved.api_key = _working_key(saved.api_key)
    saved.save(state_dir)
    _ensure_admin(saved.admin_password)


def _working_key(known: str) -> str:
    from notifyhub.producers import keys
    from notifyhub.producers.models import KeyScope

    return known if known and keys.find_key(known) else keys.create_key(PRODUCER, KeyScope.values)


def _ensure_admin(password: str) -> None:
    rights = {"is_active": True, "is_staff": True, "is_superuser": True}
    admin, _ = get_user_model().objects.update_or_create(
        username=ADMIN_USER,
        defaults=rights,
        create_defaults=rights | {"email": f"{ADMIN_USER}@example.com"},  # for test sends
    )
    # Setting the same password again would end the admin's sessions.
    if not (admin.password and admin.check_password(password)):
        admin.set_password(password)
        admin.save()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("state_dir", type=Path)
    parser.add_argument("catalog", type=Path, nargs="?")
    arguments = parser.parse_args()
    django.setup()
    try:
        set_up(arguments.state_dir, arguments.catalog)
    except (CommandError, ConfigError) as error:
        sys.exit(str(error))
