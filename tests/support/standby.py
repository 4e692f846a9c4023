"""A streaming replica of the tests' PostgreSQL, which logs every statement."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import psycopg2

from notifyhub.local import programs
from notifyhub.local.postgres import Postgres
from notifyhub.local.supervision import BackgroundSupervisor, same_code_env
from tests.support.servers import POSTGRES
from tests.support.waiting import wait_for

SETTINGS = """
log_statement = all
hot_standby_feedback = on
max_standby_streaming_delay = 300ms
"""


class Standby:
    def __init__(self, folder):
        self.server = Postgres(folder, POSTGRES.password, durable=False)
        data = folder / "postgres/data"
        backup = programs.postgres_folder() / "pg_basebackup"
        options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"]
        subprocess.run([backup, "-d", POSTGRES.url, "-D", data, *options], check=True)
        with (data / "postgresql.auto.conf").open("a") as file:
            file.write(SETTINGS)
        owner = (POSTGRES.state_dir / "postgres/data").stat()
        for path in (data.parent, *data.parent.rglob("*")):
            os.chown(path, owner.st_uid, owner.st_gid)
        self.supervisor = BackgroundSupervisor(folder, [self.server.prepare()])

    def start(self):
        self.supervisor.start("postgres")
        self.supervisor.wait_until("postgres", self.server.is_ready)

    def ask(self, query):
        with closing(psycopg2.connect(self.server.url)) as session, session.cursor() as cursor:
            cursor.execute(query)
            return cursor.fetchone()[0]

    @contextmanager
    def watched(self):
        """Gives a function that returns what the server has logged since."""
        start = len(self.supervisor.log("postgres"))
        yield lambda: self.supervisor.log("postgres")[start:]

    @contextmanager
    def lagging(self):
        self.ask("SELECT pg_wal_replay_pause()")
        try:
            wait_for(lambda: self.ask("SELECT pg_get_wal_replay_pause_state()") == "paused")
            yield
        finally:
            self.ask("SELECT pg_wal_replay_resume()")

    @contextmanager
    def stopped(self):
        self.supervisor.stop("postgres")
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        server = psutil.Process(self.supervisor.pid("postgres"))
        server.suspend()  # first, so that the list of its children stays true
        children = server.children()
        try:
            for child in children:
                child.suspend()
            yield
        finally:
            for process in (*children, server):
                process.resume()


@contextmanager
def running_standby():
    folder = Path(tempfile.mkdtemp(prefix="notifyhub-standby-"))
    try:
        standby = Standby(folder)
        with closing(standby.supervisor):
            standby.supervisor.open(os.environ | same_code_env())
            standby.start()
            yield standby
    finally:
        shutil.rmtree(folder)
