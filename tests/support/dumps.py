"""PostgreSQL's own programs, on the tests' database."""

import subprocess
from contextlib import contextmanager

from django.db import connection

from notifyhub.local import programs
from tests.support.servers import POSTGRES


def database_url(name=None):
    return f"{POSTGRES.url.rpartition('/')[0]}/{name or connection.settings_dict['NAME']}"


def postgres_tool(name, *arguments, **options):
    command = [programs.postgres_folder() / name, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


@contextmanager
def other_database(name, template="template1"):
    """An empty one, or a copy. The function that it yields moves Django's connection there."""
    server, own = f"--maintenance-db={database_url('postgres')}", connection.settings_dict["NAME"]

    def use(database=name):
        connection.close()
        connection.settings_dict["NAME"] = database

    postgres_tool("createdb", server, f"--template={template}", name)
    try:
        yield use
    finally:
        use(own)
        postgres_tool("dropdb", server, "--force", name)
