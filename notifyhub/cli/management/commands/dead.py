import sys
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from notifyhub.cli import arguments
from notifyhub.cli.output import Output, counted, moment
from notifyhub.core.durations import parse_duration
from notifyhub.delivery.history import lookups
from notifyhub.delivery.history.timeline import DEAD_REASONS
from notifyhub.delivery.operations import dead_letters, filters
from notifyhub.delivery.queue.transitions import storable
from preferences.models import Channel

ACTOR = "the command line"
LONGEST_LIST = 10_000
MOST_NAMED = 20  # by a question


class Command(BaseCommand):
    help = "List, replay or discard what is in the dead-letter queue."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        show = actions.add_parser("list", help="show dead letters, newest first")
        _add_filter(show)
        show.add_argument(
            "--limit", type=arguments.positive, default=50, metavar="N", help="default: %(default)s"
        )
        purposes = {"replay": "send them again, through the rules", "discard": "give them up"}
        for name, purpose in purposes.items():
            action = actions.add_parser(name, help=purpose)
            _add_filter(action)
            action.add_argument("--all", action="store_true", help="needed with no id or filter")
            action.add_argument(
                "--ask", action="store_true", help="show them, and act on just those if told to"
            )

    def handle(self, *args: str, action: str, **options: Any) -> None:
        options["ids"] = options["ids"] or None
        conditions = {n: options[n] for n in filters.LOOKUPS if options.get(n) is not None}
        if action == "list":
            self.show(conditions, min(options["limit"], LONGEST_LIST), Output(self, options))
            return
        if not conditions and not options["all"]:
            raise CommandError(f"Give ids, a filter, or --all to {action} every dead letter.")
        if "ids" in conditions:
            _check_ids(conditions)
        survey = dead_letters.survey(conditions)
        if options["ask"] and survey.count:
            self.show(conditions, MOST_NAMED, Output(self, options), survey.died_by)
            self.ask(action, survey)
        if action == "replay":
            count = self.replay(conditions, survey)
        else:
            count = dead_letters.discard(conditions, ACTOR, survey.died_by)
            self.stdout.write(f"Discarded {counted(count, 'dead letter')}.")
        if (gone := survey.count - count) > 0:
            self.stdout.write(f"Replayed or discarded by someone else meanwhile: {gone:,}.")

    def ask(self, action: str, survey: dead_letters.Survey) -> None:
        for caution in survey.cautions if action == "replay" else []:
            self.stdout.write(caution)
        self.stdout.write(f"{action.capitalize()} {counted(survey.count, 'dead letter')}? [y/N]")
        self.stdout.flush()
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise CommandError("Nothing was changed.")

    def replay(self, conditions: filters.Filter, survey: dead_letters.Survey) -> int:
        cautions = dead_letters.survey(conditions, survey.died_by).cautions  # as they are by now
        replayed = dead_letters.replay(conditions, ACTOR, survey.died_by)
        self.stdout.write(f"Replayed {counted(replayed.total, 'dead letter')}.")
        if replayed.in_background:
            self.stdout.write(f"The last {replayed.in_background:,} follow in the background.")
        for caution in cautions:
            self.stdout.write(caution)
        return replayed.total

    def show(
        self,
        conditions: filters.Filter,
        limit: int,
        output: Output,
        died_by: datetime | None = None,
    ) -> None:
        letters = dead_letters.dead_letters(conditions, died_by)
        rows = [
            (
                *(d.id, moment(d.updated_at), d.notification.type, d.notification.recipient),
                *(d.channel, d.reason, lookups.cause_of(d)),
            )
            for d in lookups.with_causes(letters).order_by("-id")[:limit]
        ]
        if not rows:
            self.stderr.write("No dead letter matches." if conditions else "No dead letters.", str)
            return
        output.table(["DELIVERY", "DIED", "TYPE", "USER", "CHANNEL", "REASON", "CAUSE"], rows)
        if (total := letters.count()) > limit:
            advice = "" if died_by else " --limit shows more."
            self.stderr.write(f"The newest {limit:,} of {total:,}.{advice}", str)


def _check_ids(conditions: filters.Filter) -> None:
    found = dead_letters.dead_letters(conditions).values_list("id", flat=True)
    if strangers := set(conditions["ids"]).difference(found):
        which = "a dead letter" if len(conditions) == 1 else "a dead letter that fits the filter"
        lines = [f"{id} is not the delivery id of {which}." for id in sorted(strangers)]
        raise CommandError("\n".join(["Nothing was changed.", *lines]))


def _add_filter(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ids", nargs="*", type=UUID, metavar="ID", help="delivery ids, from `dead list`")
    add("--type", type=storable)
    add("--producer", type=storable)
    add("--user-id", type=_given)
    add("--idempotency-key", type=_given, metavar="KEY", help="a notification's or a broadcast's")
    add("--collapse-key", type=_given, metavar="KEY")
    add("--channel", choices=Channel.values)
    add("--provider", type=storable, help="the one that was tried last")
    add("--reason", choices=[reason.value for reason in DEAD_REASONS])
    add("--since", type=_time, metavar="TIME", help="accepted since 2027-03-01T09:00Z, or 2h ago")
    add("--until", type=_time, metavar="TIME", help="accepted before")


def _given(text: str) -> str:
    """An unset shell variable must not select every message that has no key."""
    if not text:
        raise ArgumentTypeError("it is empty")
    return storable(text)


def _time(text: str) -> datetime:
    with suppress(ValueError):
        return timezone.now() - parse_duration(text.removesuffix("ago"))
    with suppress(ValueError):
        if (at := datetime.fromisoformat(text)).tzinfo:
            return at
    raise ArgumentTypeError(
        f"{text!r} is neither a time with its offset, like 2027-03-01T09:00Z, nor an age, like 2h"
    )
