"""Cases with a million users: importing them, and finding them by place."""

import csv
import os
import subprocess
from pathlib import Path

from benchmarks import people, places
from benchmarks.figures import Figures, Invalid
from benchmarks.meter import Meter
from benchmarks.rig import Rig
from notifyhub.local.services import NOTIFYHUB
from notifyhub.local.supervision import same_code_env
from preferences.models import Recipient

USERS = 1_000_000


def find_by_place(rig: Rig) -> Figures:
    places.USERS = rig.scaled(USERS)
    return places.measure_places()


def import_csv(rig: Rig) -> Figures:
    """One run, since a second would find the users there."""
    count, path = rig.scaled(USERS), rig.folder / "users.csv"
    _write_users(path, count)
    command, env = [*NOTIFYHUB, "users", "import", str(path)], os.environ | same_code_env()
    with (
        (rig.folder / "import.log").open("w+") as log,
        subprocess.Popen(command, env=env, stdout=log, stderr=log) as process,
    ):
        with Meter({"command": [process.pid], "postgres": [rig.pid("postgres")]}) as meter:
            # It is not reaped yet, so that its CPU time can still be read.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        if process.wait() or Recipient.objects.count() != count:
            log.seek(0)
            raise Invalid(f"Not every row was imported:\n{log.read()[-1000:]}")
    return {
        "users stored": count,
        "file, MB": path.stat().st_size / 1e6,
        "seconds": meter.seconds,
        "rows a second": count / meter.seconds,
        "CPU a row, µs": meter.microseconds_each(count),
        "the command's peak memory, MB": meter.peak_mb["command"],
    }


def _write_users(path: Path, count: int) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["user_id", "name", "email", "phone", "locale", "timezone", "plan", "score"])
        for n in range(count):
            email, phone = f"user{n}@example.com", f"+1202{2_000_000 + n % 8_000_000}"
            rows.writerow([n, f"User {n}", email, phone, "en", people.zone(n), "plus", n % 1000])
