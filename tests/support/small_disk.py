"""A disk that is really full: a small tmpfs, seen only by a PostgreSQL of the test's own."""

import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import psycopg2

from notifyhub.local.postgres import Postgres
from notifyhub.local.supervision import BackgroundSupervisor, same_code_env
from tests.support.needs import unavailable

# Any user may mount in namespaces of their own. PostgreSQL refuses to be root even there.
MOUNT = """
    disk=$1; shift; mount -t tmpfs -o size=64m none "$disk"
    exec unshare --user --map-user=1000 --map-group=1000 "$@"
"""


class SmallDiskPostgres:
    """`url` names an empty database on the small disk. The write-ahead log has room elsewhere."""

    def __init__(self, postgres, disk):
        self.url = postgres.url.removesuffix("postgres") + "small"
        self._admin_url = postgres.url
        self.admin(f"CREATE TABLESPACE small LOCATION '{disk}'")
        self.admin("CREATE DATABASE small TABLESPACE small")
        self._filler = disk / "filler"

    def admin(self, statement):
        with closing(psycopg2.connect(self._admin_url)) as admin, admin.cursor() as cursor:
            admin.autocommit = True
            cursor.execute(statement)

    def fill(self):
        """Through the server, since nobody else sees the disk."""
        self.admin(f"COPY (SELECT) TO PROGRAM 'cat - /dev/zero >> {self._filler} || true'")

    def free(self):
        self.admin(f"COPY (SELECT) TO PROGRAM 'cat; rm {self._filler}'")


@contextmanager
def small_disk_postgres():
    with tempfile.TemporaryDirectory() as folder:
        state_dir, disk = Path(folder), Path(folder, "disk")
        state_dir.chmod(0o755)  # under root, PostgreSQL is another user
        disk.mkdir()
        postgres = Postgres(state_dir, secrets.token_hex(8), durable=False)
        process = postgres.prepare()
        unshare = shutil.which("unshare") or unavailable("unshare, from Linux's util-linux")
        inside = [unshare, "--map-root-user", "--mount", "sh", "-ec", MOUNT, "sh", str(disk)]
        if subprocess.run([*inside, "true"], cwd="/", user=process.launch.user).returncode:
            unavailable("user namespaces, to mount a small disk")
        launch = replace(process.launch, command=[*inside, *process.launch.command])
        with closing(
            BackgroundSupervisor(state_dir, [replace(process, launch=launch)])
        ) as supervisor:
            supervisor.open(os.environ | same_code_env())
            supervisor.start("postgres")
            supervisor.wait_until("postgres", postgres.is_ready)
            yield SmallDiskPostgres(postgres, disk)
