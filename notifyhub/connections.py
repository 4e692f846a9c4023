"""How PostgreSQL and Redis are reached."""

from typing import Any

import environ

env = environ.Env()


def database() -> dict[str, Any]:
    url = env.str("DATABASE_URL", default="")
    # With no URL there is no database, rather than whichever one listens on the default port.
    nothing = {"ENGINE": "django.db.backends.dummy"}
    given: dict[str, Any] = env.db_url_config(url) if url else nothing
    options = {
        "connect_timeout": 3,
        # Without these, a connection to a host that vanished blocks for a quarter of an hour.
        "keepalives_idle": 10,
        "keepalives_interval": 2,
        "tcp_user_timeout": 15_000,
    } | given.get("OPTIONS", {})
    return given | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True, "OPTIONS": options}


def broker() -> tuple[str, dict[str, Any], dict[str, Any] | None]:
    """Celery's URL, transport options and TLS options."""
    # Left empty, Celery would try a default port.
    return env.str("REDIS_URL", default="") or "memory://", {}, None
