from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from notifyhub.cli import arguments
from notifyhub.cli.output import Output, counted, moment
from notifyhub.delivery import dead_letters, filters, tracing
from notifyhub.delivery.changes import storable
from notifyhub.delivery.stories import DEATHS
from notifyhub.durations import parse_duration
from preferences.models import Channel

ACTOR = "the command line"
LONGEST_LIST = 10_000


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
        if action == "replay":
            self.replay(conditions)
        else:
            discarded = dead_letters.discard(conditions, ACTOR)
            self.stdout.write(f"Discarded {counted(discarded, 'dead letter')}.")

    def replay(self, conditions: filters.Filter) -> None:
        replayed = dead_letters.replay(conditions, ACTOR)
        self.stdout.write(f"Replayed {counted(replayed.total, 'dead letter')}.")
        if replayed.in_background:
            self.stdout.write(f"The last {replayed.in_background:,} follow in the background.")

    def show(self, conditions: filters.Filter, limit: int, output: Output) -> None:
        letters = dead_letters.dead_letters(conditions)
        rows = [
            (
                *(d.id, moment(d.updated_at), d.notification.type, d.notification.recipient),
                *(d.channel, d.reason, tracing.cause_of(d)),
            )
            for d in tracing.with_causes(letters).order_by("-id")[:limit]
        ]
        if not rows:
            self.stderr.write("No dead letter matches." if conditions else "No dead letters.", str)
            return
        output.table(["DELIVERY", "DIED", "TYPE", "USER", "CHANNEL", "REASON", "CAUSE"], rows)
        if (total := letters.count()) > limit:
            self.stderr.write(f"The newest {limit:,} of {total:,}. --limit shows more.", str)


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
    add("--channel", choices=Channel.values)
    add("--provider", type=storable, help="the one that was tried last")
    add("--reason", choices=[reason.value for reason in DEATHS])
    add("--since", type=_time, metavar="TIME", help="accepted since 2027-03-01T09:00Z, or 2h ago")
    add("--until", type=_time, metavar="TIME", help="accepted before")


def _time(text: str) -> datetime:
    with suppress(ValueError):
        return timezone.now() - parse_duration(text.removesuffix("ago"))
    with suppress(ValueError):
        if (at := datetime.fromisoformat(text)).tzinfo:
            return at
    raise ArgumentTypeError(
        f"{text!r} is neither a time with its offset, like 2027-03-01T09:00Z, nor an age, like 2h"
    )
