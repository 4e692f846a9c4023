"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from datetime import timedelta
from pathlib import Path

from notifyhub.core.durations import parse_duration
from notifyhub.local.state import DEFAULT_STATE_DIR, default_state_dir


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise ArgumentTypeError(f"{text!r} is not a port from 1 to 65535")
    return int(text)


def duration(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise ArgumentTypeError(error) from None


def add_address(parser: ArgumentParser, default_port: int) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=port, default=default_port, help="default: %(default)s")


def add_state(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--state",
        type=Path,
        default=default_state_dir(),
        metavar="DIR",
        help=f"default: NOTIFYHUB_STATE, or else {DEFAULT_STATE_DIR}",
    )


def add_heartbeat_file(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--heartbeat-file",
        type=Path,
        metavar="FILE",
        help="touched once started, then every few seconds while Redis answers; for health checks",
    )
