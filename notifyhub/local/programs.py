"""Programs that are not Python packages: the installed one, or else conda-forge's build."""

import asyncio
import fcntl
import os
import shutil
import sys
from pathlib import Path

from notifyhub.local.errors import StackError

OLDEST_POSTGRES = 15
# Distributions keep PostgreSQL's server programs off the PATH, in a folder for each version.
POSTGRES_FOLDERS = (
    "usr/lib/postgresql/{}/bin",
    "usr/pgsql-{}/bin",
    "opt/homebrew/opt/postgresql@{}/bin",
)


def cache_dir() -> Path:
    if chosen := os.environ.get("NOTIFYHUB_CACHE_DIR"):
        return Path(chosen).resolve()
    if os.geteuid() == 0:
        return Path("/var/cache/notifyhub")  # PostgreSQL's user cannot enter root's home
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "notifyhub"


def program(name: str, package: str | None = None) -> Path:
    """The program `name` from the PATH, or else from conda-forge's `package` (default `name`)."""
    if not _always_fetch() and (installed := shutil.which(name)):
        return Path(installed)
    return fetch(package or name) / "bin" / name


def postgres_folder(version: int | None = None) -> Path:
    """The folder of `postgres` and `initdb`. Existing data needs the major version that made it."""
    if not _always_fetch():
        for major in [version] if version else range(30, OLDEST_POSTGRES - 1, -1):
            for pattern in POSTGRES_FOLDERS:
                folder = Path("/", pattern.format(major))
                if (folder / "initdb").exists():
                    return folder
    return fetch("postgresql", str(version or 17)) / "bin"


def fetch(package: str, version: str | None = None) -> Path:
    """Install a conda-forge package into the user's cache, once, and return its prefix."""
    prefix = cache_dir() / (f"{package}-{version}" if version else package)
    complete = prefix / ".complete"
    if complete.exists():
        return prefix
    umask = os.umask(0o022)  # under root, another user runs PostgreSQL
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                print(f"Fetching {package} from conda-forge into {prefix}", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(f"{package} {version}.*" if version else package, prefix))
                complete.touch()
    except Exception as error:  # rattler's errors share no base class
        raise StackError(
            f"Could not fetch {package} from conda-forge. Install it, or try again: {error}"
        ) from error
    finally:
        os.umask(umask)
    return prefix


async def _install(spec: str, prefix: Path) -> None:
    import rattler

    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        [os.environ.get("NOTIFYHUB_CONDA_CHANNEL", "conda-forge")],
        [spec],
        gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)


def _always_fetch() -> bool:
    return os.environ.get("NOTIFYHUB_FETCH_PROGRAMS", "").lower() in ("1", "true", "yes")
