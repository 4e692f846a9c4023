"""PostgreSQL's own programs, on the tests' database."""

import subprocess

from django.db import connection

from notifyhub.local import programs
from tests.support.servers import POSTGRES


def database_url(name=None):
    return f"{POSTGRES.url.rpartition('/')[0]}/{name or connection.settings_dict['NAME']}"


def postgres_tool(name, *arguments, **options):
    command = [programs.postgres_folder() / name, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout
