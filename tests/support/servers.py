"""The PostgreSQL and Redis of tests that run in pytest's own process.

pytest loads this module as a plugin before anything reads Django's settings, so the addresses
set here are the only ones that the settings ever see. The servers start when first needed.
"""

import os
import secrets
import shutil
import tempfile
from pathlib import Path

import django
import pytest
import redis

from notifyhub.local.postgres import Postgres
from notifyhub.local.redis import Redis
from notifyhub.local.supervision import BackgroundSupervisor, same_code_env

STATE_DIR = Path(tempfile.gettempdir(), f"notifyhub-tests-{secrets.token_hex(8)}")
POSTGRES = Postgres(STATE_DIR, secrets.token_hex(16), durable=False)
REDIS = Redis(STATE_DIR, secrets.token_hex(16))
KEPT = ("NOTIFYHUB_CACHE_DIR", "NOTIFYHUB_CONDA_CHANNEL", "NOTIFYHUB_FETCH_PROGRAMS")

for name in list(os.environ):
    if name.startswith(("NOTIFYHUB_", "CELERY_", "DATABASE_", "PG", "OTEL_")) and name not in KEPT:
        del os.environ[name]
os.environ.update(
    DJANGO_SETTINGS_MODULE="notifyhub.settings",
    DATABASE_URL=POSTGRES.url,
    REDIS_URL=REDIS.url,
    NOTIFYHUB_SECRET_KEY=secrets.token_hex(32),
)


def pytest_configure():
    django.setup()
    import notifyhub.celery  # noqa: F401  (makes shared tasks publish to the private Redis)


@pytest.fixture(scope="session")
def servers():
    STATE_DIR.mkdir(mode=0o700)
    supervisor = BackgroundSupervisor(STATE_DIR, [POSTGRES.prepare(), REDIS.prepare()])
    try:
        supervisor.open(os.environ | same_code_env())
        supervisor.start("postgres")
        supervisor.start("redis")
        supervisor.wait_until("postgres", POSTGRES.is_ready)
        supervisor.wait_until("redis", REDIS.is_ready)
        yield supervisor
    finally:
        supervisor.close()
        shutil.rmtree(STATE_DIR)


@pytest.fixture(scope="session")
def _redis_connection(servers):
    with redis.Redis.from_url(REDIS.url) as client:
        yield client


@pytest.fixture
def redis_client(_redis_connection):
    """The Redis at settings.REDIS_URL, which is also Celery's broker, emptied for this test."""
    _redis_connection.flushall()
    return _redis_connection


@pytest.fixture(autouse=True)
def _empty_redis_with_database(request):
    uses_database = {"db", "transactional_db", "live_server"} & set(request.fixturenames)
    if uses_database or request.node.get_closest_marker("django_db"):
        request.getfixturevalue("redis_client")
