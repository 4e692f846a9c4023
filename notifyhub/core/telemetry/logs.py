"""Log lines, as JSON or text, without what libraries would quote of paths and values."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest

from notifyhub.core.telemetry import traces
from notifyhub.core.telemetry.web import route_of

FORMATS = ("json", "text")
LEVELS = ("INFO", "WARNING", "ERROR")
# These errors describe the system or the code. Any other error's text may quote a message.
QUOTABLE = (
    OperationalError,
    InterfaceError,
    ImproperlyConfigured,
    ImportError,
    ConnectionError,
    AttributeError,
    NameError,
)


class RedactingFilter(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(request := getattr(record, "request", None), HttpRequest):
            status = getattr(record, "status_code", "")
            record.msg, record.args = f"{status} for {route_of(request) or 'a request'}", ()
        if record.exc_info and (error := record.exc_info[1]):
            if isinstance(record.args, dict) and "exc" in record.args:  # Celery's
                record.args = record.args | {"exc": _summary(error)}
            frames = "".join(traceback.format_tb(error.__traceback__))
            record.exc_info, record.exc_text = None, frames + _summary(error)
        return True


class Json(logging.Formatter):
    """Of a record's extras it writes only `fields`: Django and Celery attach whole objects."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **traces.ids(traces.current.get()),
            **getattr(record, "fields", {}),
        }
        return json.dumps(line | {"exception": record.exc_text} if record.exc_text else line)


def configuration() -> dict[str, Any]:
    shape = _setting("NOTIFYHUB_LOG_FORMAT", FORMATS, "json")
    handler = {"class": "logging.StreamHandler", "formatter": shape, "filters": ["redact"]}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "filters": {"redact": {"()": RedactingFilter}},
        "formatters": {
            "json": {"()": Json},
            "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        },
        "handlers": {"stderr": handler},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"level": "WARNING"},  # drops the handlers that Django adds under DEBUG
            "django.request": {"level": "ERROR"},
            "notifyhub": {"level": _setting("NOTIFYHUB_LOG_LEVEL", LEVELS, "WARNING")},
        },
    }


def _setting(name: str, choices: tuple[str, ...], default: str) -> str:
    given = environ.Env().str(name, default="") or default
    for choice in choices:
        if choice.lower() == given.lower():
            return choice
    raise ImproperlyConfigured(f"{name} must be one of {', '.join(choices)}.")


def _summary(error: BaseException) -> str:
    name = type(error).__name__
    return f"{name}: {error}" if isinstance(error, QUOTABLE) else name
