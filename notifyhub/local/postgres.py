"""A private PostgreSQL in the state folder."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

import psycopg2

from notifyhub.local import programs
from notifyhub.local.errors import StackError
from notifyhub.local.launch import FOLDER_FD, Launch, Process, launcher
from notifyhub.local.ports import HOST, free_port

ROLE = "notifyhub"
LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"  # plain C folds ASCII only


@dataclass(frozen=True)
class Postgres:
    state_dir: Path
    password: str = field(repr=False)
    durable: bool = True
    port: int = field(default_factory=free_port)

    @property
    def url(self) -> str:
        return f"postgres://{ROLE}:{self.password}@{HOST}:{self.port}/postgres"

    def prepare(self) -> Process:
        """Create the data folder if this is the first start, and describe the server."""
        if not (self._folder / "data").exists():
            self._create()
        version = int((self._folder / "data/PG_VERSION").read_text())
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",  # a socket's path is limited to about 100 bytes
            "max_connections": 150,
            "max_locks_per_transaction": 512,  # a search locks every partition of the log
            "fsync": "on" if self.durable else "off",
        }
        launch = self._launch(
            programs.postgres_folder(version) / "postgres",
            f"-D{self._path('data')}",
            *(f"--{name}={value}" for name, value in settings.items()),
        )
        return Process(
            "postgres",
            replace(launch, stale_file=str(self._folder / "data/postmaster.pid")),
            is_server=True,
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave
        )

    def is_ready(self) -> bool:
        try:
            with closing(psycopg2.connect(self.url, connect_timeout=3)):
                return True
        except psycopg2.OperationalError:
            return False

    @property
    def _folder(self) -> Path:
        return self.state_dir / "postgres"

    def _create(self) -> None:
        initdb = programs.postgres_folder() / "initdb"
        shutil.rmtree(self._folder / "new", ignore_errors=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        password_file = self._folder / "password"
        password_file.write_text(self.password)
        if account := _account():
            for path in (self._folder, password_file):
                os.chown(path, account.pw_uid, account.pw_gid)
        saved = self.state_dir / "run/initdb.json"
        saved.parent.mkdir(mode=0o700, exist_ok=True)
        self._launch(
            initdb,
            f"--pgdata={self._path('new')}",
            f"--pwfile={self._path('password')}",
            f"--username={ROLE}",
            f"--locale={LOCALE}",
            "--encoding=UTF8",
            "--auth=scram-sha-256",
            "--no-sync",
        ).save(saved)
        result = subprocess.run(launcher(saved), capture_output=True, text=True, process_group=0)
        password_file.unlink()
        if result.returncode:
            raise StackError(f"{initdb} failed:\n{result.stderr.strip()}")
        (self._folder / "new").rename(self._folder / "data")  # so `data` is never half made

    def _launch(self, program: Path, *arguments: str) -> Launch:
        launch = Launch([str(program), *arguments], env={"LC_ALL": LOCALE})
        if account := _account():
            return replace(launch, user=account.pw_name, folder=str(self._folder))
        return launch

    def _path(self, name: str) -> Path:
        """A file of ours as PostgreSQL's user reaches it, even below a folder that is root's."""
        through_descriptor = _account() and sys.platform == "linux"
        return (Path(f"/proc/self/fd/{FOLDER_FD}") if through_descriptor else self._folder) / name


def _account() -> pwd.struct_passwd | None:
    """Who runs PostgreSQL in place of root, which it refuses."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None
