"""What a stack keeps in its state folder, beside the servers' own files."""

import fcntl
import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

from notifyhub.local.errors import StackError
from notifyhub.local.ports import free_port, is_free

DEFAULT_STATE_DIR = Path(".notifyhub")
DESCRIPTION = "dev.json"
ADMIN_USER = "admin"

_password = partial(secrets.token_hex, 12)


def default_state_dir() -> Path:
    return Path(os.environ.get("NOTIFYHUB_STATE") or DEFAULT_STATE_DIR)


@dataclass(repr=False)
class Saved:
    """Kept across restarts, so that keys, logins and open browser tabs go on working."""

    secret_key: str = field(default_factory=partial(secrets.token_urlsafe, 48))
    postgres_password: str = field(default_factory=_password)
    redis_password: str = field(default_factory=_password)
    admin_password: str = field(default_factory=_password)
    api_key: str = ""
    ports: dict[str, int] = field(default_factory=dict)

    @classmethod
    def load(cls, state_dir: Path) -> Self:
        path = state_dir / "saved.json"
        return cls(**json.loads(path.read_text())) if path.exists() else cls()

    def save(self, state_dir: Path) -> None:
        write_private(state_dir / "saved.json", asdict(self))

    def port(self, name: str) -> int:
        """The port that `name` had last time if it is still free, or else a new one."""
        if name not in self.ports or not is_free(self.ports[name]):
            self.ports[name] = free_port()
        return self.ports[name]


def write_private(path: Path, content: dict[str, Any]) -> None:
    """Write JSON that only this user can read, and that no reader sees half written."""
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(content, indent=2) + "\n")
    draft.replace(path)


@contextmanager
def owning(state_dir: Path) -> Iterator[None]:
    """Be the folder's only stack. The kernel releases the lock however this process ends."""
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (state_dir / "lock").open("w")
    except OSError as error:
        raise StackError(f"Cannot keep state in {state_dir}: {error.strerror}.") from None
    with lock:
        if not _try_lock(lock.fileno(), fcntl.LOCK_EX):
            time.sleep(0.2)  # running_env holds it for an instant
            if not _try_lock(lock.fileno(), fcntl.LOCK_EX):
                raise StackError(f"A stack is already running in {state_dir}.")
        (state_dir / DESCRIPTION).unlink(missing_ok=True)
        yield


def running_env(state_dir: Path) -> dict[str, str]:
    """The variables that point at the stack in `state_dir`; none unless it is running."""
    try:
        with (state_dir / "lock").open() as lock:
            if _try_lock(lock.fileno(), fcntl.LOCK_SH):
                return {}
        return dict(json.loads((state_dir / DESCRIPTION).read_text())["env"])
    except OSError:
        return {}


def inherited_env() -> dict[str, str]:
    """This process's environment, less what would send Celery or libpq to another server."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("CELERY_", "FLOWER_", "PGHOST", "PGSERVICE", "PGSSL"))
    }


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
