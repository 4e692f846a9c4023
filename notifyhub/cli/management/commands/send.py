import json
from argparse import ArgumentTypeError
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifyhub.cli import arguments
from notifyhub.cli.output import Output, plain
from notifyhub.cli.traces import print_timeline
from notifyhub.core.durations import format_duration
from notifyhub.delivery.history import lookups
from notifyhub.delivery.history.loading import load_one
from notifyhub.delivery.history.timeline import Timeline
from notifyhub.delivery.intake.accept import accept
from notifyhub.delivery.intake.payloads import check_json
from notifyhub.delivery.intake.submissions import Refused, Submission
from notifyhub.delivery.queue.transitions import storable
from notifyhub.delivery.statuses import ARRIVED, OPEN, Status
from notifyhub.producers.models import Producer
from preferences.models import Channel

PRODUCER = "cli"
NOT_SENT, UNDECIDED = 3, 4  # exit codes; 1 is a refusal, and 2 a mistake in the arguments


class Command(BaseCommand):
    help = "Send one notification to a user, and print its id."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("type", type=_name, metavar="TYPE", help="a type in the catalog")
        add("user_id", type=_name, metavar="USER_ID")
        add("--data", default="{}", metavar="JSON", help="an object, for the template")
        add("--key", type=_name, help="an idempotency key; default: a new one")
        add("--actor", type=_name, metavar="USER_ID", help="the user who caused it")
        add("--tenant", type=_name, metavar="ID", help="the tenant to send it in")
        add("--channel", action="append", choices=Channel.values, help="only this; may be repeated")
        add(
            "--wait",
            action="store_true",
            help=f"print the trace once it is decided; exit {NOT_SENT} if nothing was sent, "
            f"and {UNDECIDED} if nothing was sent in time",
        )
        add(
            "--timeout",
            type=_duration,
            default="30s",
            metavar="DURATION",
            help="for --wait; default: %(default)s",
        )

    def handle(self, *args: str, **options: Any) -> None:
        submission = Submission(
            type=options["type"],
            user_id=options["user_id"],
            data=_data(options["data"]),
            idempotency_key=options["key"] or f"send-{uuid4().hex}",
            channels=options["channel"],
            actor=options["actor"],
            tenant=options["tenant"],
        )
        producer, _ = Producer.objects.get_or_create(name=PRODUCER)
        (result,) = accept(producer, [submission])
        if isinstance(result, Refused):
            raise _refusal(*(f"{field}: {problem}" for field, problem in result.errors.items()))
        if result.replayed:
            self.stderr.write("This key was used before, so nothing new is sent.", str)
        if options["wait"]:
            _follow(result.notification.id, options["timeout"], Output(self, options))
        else:
            self.stdout.write(str(result.notification.id))


def _follow(notification_id: UUID, timeout: timedelta, output: Output) -> None:
    try:
        statuses = lookups.await_outcome(notification_id, timeout)
    finally:  # after Ctrl-C too, since the notification goes on
        notification = load_one(notification_id)
        print_timeline(output, Timeline.of(notification))
    if statuses.intersection(ARRIVED):
        return
    if statuses.isdisjoint(OPEN):
        raise CommandError("It did not arrive.", returncode=NOT_SENT)
    hint = " Are the workers running?" if Status.QUEUED in statuses else ""
    late = f"It cannot be confirmed within {format_duration(timeout)}, but may still arrive.{hint}"
    raise CommandError(late, returncode=UNDECIDED)


def _data(text: str) -> dict[str, Any]:
    try:
        data: dict[str, Any] = json.loads(text)
        check_json(data)
    except json.JSONDecodeError as error:
        raise _refusal(f"--data is not JSON: {error}.") from None
    except RecursionError:
        raise _refusal("--data is nested too deeply.") from None
    except ValueError as error:
        raise _refusal(f"--data: {error}") from None
    return data


def _refusal(*problems: str) -> CommandError:
    return CommandError("\n".join(["Nothing was sent.", *(plain(p).plain for p in problems)]))


def _name(text: str) -> str:
    if not text or storable(text) != text:
        raise ArgumentTypeError("give 1 to 255 characters of valid text")
    return text


def _duration(text: str) -> timedelta:
    return arguments.duration(f"{text}s" if text.isdecimal() else text)
