from typing import Any


def configuration() -> dict[str, Any]:
    # Django is silent about a 500 unless DEBUG is on.
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        # Its warnings for 4xx quote the path, which may hold a device token or a signed link.
        "loggers": {"django.request": {"level": "ERROR"}},
    }
