"""How PostgreSQL and Redis are reached."""

import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

SENTINEL_PORT = 26379
SENTINEL_TIMEOUT = 0.5  # seconds, before the next one is asked
TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
# A master whose host has vanished closes nothing, and a worker would listen to it for ever.
KEEPALIVE = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3, "TCP_USER_TIMEOUT": 10_000}

env = environ.Env()


def database(variable: str = "DATABASE_URL") -> dict[str, Any]:
    url = env.str(variable, default="")
    # With no URL there is no database, rather than whichever one listens on the default port.
    nothing = {"ENGINE": "django.db.backends.dummy"}
    given: dict[str, Any] = env.db_url_config(url, "notifyhub.database") if url else nothing
    options = {
        "connect_timeout": 3,
        # Without these, a connection to a host that vanished blocks for a quarter of an hour.
        "keepalives_idle": 10,
        "keepalives_interval": 2,
        "tcp_user_timeout": 15_000,
    } | given.get("OPTIONS", {})
    return given | {
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "DISABLE_SERVER_SIDE_CURSORS": True,  # behind PgBouncer, none outlives its transaction
        "OPTIONS": options,
    }


def replica() -> dict[str, Any] | None:
    return database("DATABASE_REPLICA_URL") if env.str("DATABASE_REPLICA_URL", default="") else None


@dataclass(frozen=True, slots=True, repr=False)
class RedisAddress:
    """With sentinels, `host` is the name that they know the master by."""

    host: str
    port: int
    login: dict[str, Any]  # redis-py's username, password and db
    tls: dict[str, Any]  # empty without TLS
    sentinels: list[tuple[str, int]]

    @property
    def options(self) -> dict[str, Any]:
        """What a redis-py client needs beside the host."""
        return self.login | self._tls_options

    @property
    def sentinel_options(self) -> dict[str, Any]:
        return self._tls_options | {
            "password": env.str("NOTIFYHUB_REDIS_SENTINEL_PASSWORD", default="") or None,
            "socket_timeout": SENTINEL_TIMEOUT,
            "socket_connect_timeout": SENTINEL_TIMEOUT,
            "retry": None,
        }

    @property
    def _tls_options(self) -> dict[str, Any]:
        return self.tls and self.tls | {"ssl": True}


def redis_address(url: str) -> RedisAddress:
    """The errors never quote the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
        port, db = parts.port or 6379, int(parts.path.strip("/") or 0)
    except ValueError:
        parts = None
    if not (parts and parts.hostname):
        raise ImproperlyConfigured("REDIS_URL must be like redis://:PASSWORD@HOST:6379/0")
    query = dict(parse_qsl(parts.query))
    if parts.scheme != "rediss" and any(name.startswith("ssl_") for name in query):
        raise ImproperlyConfigured("REDIS_URL has TLS options, so it must start with rediss://")
    login = {
        "username": unquote(parts.username or "") or None,
        "password": unquote(parts.password or "") or None,
        "db": db,
    }
    sentinels = [_sentinel(text) for text in env.list("NOTIFYHUB_REDIS_SENTINELS", default=[])]
    # `hostname` is in lower case, and a master's name need not be.
    name = parts.netloc.rpartition("@")[2].partition(":")[0] if sentinels else parts.hostname
    return RedisAddress(
        name, port, login, _tls(query) if parts.scheme == "rediss" else {}, sentinels
    )


def broker() -> tuple[str, dict[str, Any], dict[str, Any] | None]:
    """Celery's URL, transport options and TLS options."""
    if not (url := env.str("REDIS_URL", default="")):
        return "memory://", {}, None  # left empty, Celery would try a default port
    redis = redis_address(url)
    options: dict[str, Any] = {
        # If a pool process dies as its connections drop, a worker may start to read a reply that
        # never comes, and would wait for ever.
        "socket_timeout": 10,
        "socket_connect_timeout": 3,
        "socket_keepalive": True,
        "socket_keepalive_options": {
            getattr(socket, name): value
            for name, value in KEEPALIVE.items()
            if hasattr(socket, name)
        },
    }
    if not redis.sentinels:
        return url.partition("?")[0], options, redis.tls or None
    login = "".join(urlsplit(url).netloc.rpartition("@")[:2])
    hosts = [(f"[{host}]" if ":" in host else host, port) for host, port in redis.sentinels]
    urls = [f"sentinel://{login}{host}:{port}/{redis.login['db']}" for host, port in hosts]
    options |= {"master_name": redis.host, "sentinel_kwargs": redis.sentinel_options}
    return ";".join(urls), options, redis.tls or None


def _tls(query: dict[str, str]) -> dict[str, Any]:
    """TLS options that verify certificates, since by default Celery accepts any."""
    if unknown := sorted(query.keys() - {*TLS_FILES, "ssl_cert_reqs", "ssl_check_hostname"}):
        raise ImproperlyConfigured(f"REDIS_URL has an option that is not known: {unknown[0]}")
    files = {name: query[name] for name in TLS_FILES if name in query}
    for name, path in files.items():
        if not Path(path).is_file():
            raise ImproperlyConfigured(f"REDIS_URL: {name} names {path}, which is not a file")
    verify = query.get("ssl_cert_reqs", "").lower().removeprefix("cert_") != "none"
    return files | {
        "ssl_cert_reqs": ssl.CERT_REQUIRED if verify else ssl.CERT_NONE,
        "ssl_check_hostname": verify and query.get("ssl_check_hostname", "").lower() != "false",
    }


def _sentinel(text: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{text.strip()}")
        if parts.hostname and not parts.path and "@" not in parts.netloc:
            return parts.hostname, parts.port or SENTINEL_PORT
    except ValueError:
        pass
    raise ImproperlyConfigured("NOTIFYHUB_REDIS_SENTINELS must be like HOST:26379,HOST:26379")
