"""PostgreSQL and Redis under the supervisor, wherever and by whomever they are started."""

import os
import signal
import stat
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import psycopg2
import pytest
import redis

from notifyhub.local import programs, supervision
from notifyhub.local.errors import StackError
from notifyhub.local.launch import Launch, Process, end_leftovers
from notifyhub.local.postgres import Postgres
from notifyhub.local.redis import Redis
from notifyhub.local.supervision import BackgroundSupervisor, same_code_env
from tests.support.needs import unavailable
from tests.support.waiting import wait_for


@contextmanager
def supervising(folder, *processes):
    supervisor = BackgroundSupervisor(folder, processes)
    try:
        supervisor.open(os.environ | same_code_env())
        for process in processes:
            supervisor.start(process.name)
        yield supervisor
    finally:
        supervisor.close()


@contextmanager
def both_servers(folder):
    postgres, cache = Postgres(folder, "one"), Redis(folder, "two")
    with supervising(folder, postgres.prepare(), cache.prepare()) as supervisor:
        supervisor.wait_until("postgres", postgres.is_ready)
        supervisor.wait_until("redis", cache.is_ready)
        yield postgres, cache


def show(postgres, setting):
    with closing(psycopg2.connect(postgres.url)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT current_setting(%s)", [setting])
        return cursor.fetchone()[0]


@pytest.mark.stack
def test_servers_are_durable_on_loopback_and_behind_passwords(tmp_path):
    tmp_path.chmod(0o700)

    with both_servers(tmp_path) as (postgres, cache):
        assert show(postgres, "fsync") == show(postgres, "synchronous_commit") == "on"
        assert show(postgres, "listen_addresses") == "127.0.0.1"
        assert redis.Redis.from_url(cache.url).config_get("bind") == {"bind": "127.0.0.1"}
        with pytest.raises(psycopg2.OperationalError, match="password"):
            psycopg2.connect(postgres.url, password="wrong")
        with pytest.raises(redis.AuthenticationError):
            redis.Redis(port=cache.port).ping()

    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


@pytest.mark.stack
def test_servers_are_fetched_from_conda_forge_where_none_is_installed(tmp_path, monkeypatch, capfd):
    # Not under tmp_path, which PostgreSQL's user may not enter.
    with tempfile.TemporaryDirectory(prefix="notifyhub cache ") as name:
        cache_dir = Path(name).resolve()
        cache_dir.chmod(0o755)
        monkeypatch.setenv("NOTIFYHUB_CACHE_DIR", name)
        monkeypatch.setattr(programs, "POSTGRES_FOLDERS", ())
        monkeypatch.setattr(programs.shutil, "which", lambda _: None)
        try:
            programs.fetch("redis-server")
        except StackError as error:
            unavailable(f"conda-forge. {error}")

        with both_servers(tmp_path) as (postgres, cache):
            executable = redis.Redis.from_url(cache.url).info()["executable"]
            assert Path(executable).is_relative_to(cache_dir)
            assert show(postgres, "server_version").startswith("17.")
            pid = int((tmp_path / "run/postgres.pid").read_text())
            assert psutil.Process(pid).cmdline()[0].startswith(str(cache_dir))

    assert capfd.readouterr().err.count("Fetching") == 2


def test_a_failed_fetch_names_the_program_and_leaves_no_half_install(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFYHUB_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NOTIFYHUB_CONDA_CHANNEL", (tmp_path / "no-channel").as_uri())
    monkeypatch.setenv("NOTIFYHUB_FETCH_PROGRAMS", "1")

    for _ in range(2):
        with pytest.raises(StackError, match="Could not fetch redis-server"):
            programs.program("redis-server")


def test_a_process_that_cannot_start_is_reported_with_its_log(tmp_path):
    broken = Process("broken", Launch(["/bin/sh", "-c", "echo out of cheese; exit 1"]))

    with (
        supervising(tmp_path, broken) as supervisor,
        pytest.raises(StackError, match=r"(?s)broken keeps exiting.*out of cheese"),
    ):
        supervisor.wait_until("broken", lambda: False)


def test_a_start_may_take_any_time_while_it_works_but_not_while_it_is_idle(tmp_path, monkeypatch):
    monkeypatch.setattr(supervision, "IDLE_START_SECONDS", 0.3)
    work = "import time\nwhile time.process_time() < 1.5: pass\nprint('ready')\nwhile True: pass"
    busy = Process("busy", Launch([sys.executable, "-c", work]))
    idle = Process("idle", Launch(["/bin/sleep", "600"]))

    with supervising(tmp_path, busy, idle) as supervisor:
        supervisor.wait_until("busy", lambda: "ready" in supervisor.log("busy"))
        with pytest.raises(StackError, match="idle was idle for"):
            supervisor.wait_until("idle", lambda: False)


def test_a_stale_pid_file_kills_nobody(tmp_path):
    sleeper = Process("sleeper", Launch(["/bin/sh", "-c", "echo asleep; exec /bin/sleep 600"]))
    with supervising(tmp_path, sleeper) as supervisor:
        # It has an id from the fork on, but only later a group that could be killed.
        wait_for(lambda: "asleep" in supervisor.log("sleeper"))
        pid = supervisor.pid("sleeper")
        stale = tmp_path / "stale.pid"
        stale.write_text(str(pid))

        os.close(end_leftovers(stale))
        os.kill(pid, signal.SIGTERM)

        wait_for(lambda: f"sleeper (signal {signal.SIGTERM:d}," in supervisor.log("supervisor"))


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_signal_is_not_lost_on_a_process_that_was_just_forked(tmp_path, monkeypatch, name):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal\n"
        f"os.register_at_fork(after_in_child=lambda: os.kill(os.getpid(), signal.{name}))\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    with supervising(tmp_path, Process("sleeper", Launch(["/bin/sleep", "600"]))) as supervisor:
        wait_for(
            lambda: f"sleeper (signal {signal.Signals[name]:d}," in supervisor.log("supervisor")
        )
