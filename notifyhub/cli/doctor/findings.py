"""What a check found. Whatever is not in order comes with its fix."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Finding:
    level: Level
    subject: str
    detail: str
    fix: str = ""


def ok(subject: str, detail: str) -> Finding:
    return Finding(Level.OK, subject, detail)


def warning(subject: str, detail: str, fix: str) -> Finding:
    return Finding(Level.WARNING, subject, detail, fix)


def failed(subject: str, detail: str, fix: str) -> Finding:
    return Finding(Level.FAILED, subject, detail, fix)


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
