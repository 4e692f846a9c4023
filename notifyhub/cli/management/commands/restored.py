from argparse import ArgumentTypeError
from datetime import datetime
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from notifyhub.cli.output import Output, plain
from notifyhub.warehouse.folder import BadFolder
from notifyhub.warehouse.restoring import reconcile


class Command(BaseCommand):
    help = "After restoring a backup, stop what may have been sent since from going again."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--until", type=_time, required=True, metavar="TIME", help="when the old one stopped")
        add("--export", type=Path, metavar="FOLDER", help="of `notifyhub export`, as evidence")
        add("--dry-run", action="store_true", help="count, and change nothing")

    def handle(self, *args: str, until: datetime, export: Path | None, **options: Any) -> None:
        try:
            with transaction.atomic():
                done = reconcile(until, export)
                transaction.set_rollback(options["dry_run"])
        except BadFolder as error:
            raise CommandError(error) from None
        output = Output(self, options)
        output.line(plain(f"Settled by the export: {done.settled:,}"))
        output.line(plain(f"Parked as dead letters: {done.parked:,}"))
        output.line(plain(f"Campaigns paused: {', '.join(done.paused) or 'none'}"))
        if done.paused_sequences:
            output.line(plain(f"Sequences paused: {', '.join(done.paused_sequences)}"))
        if options["dry_run"]:
            self.stderr.write("This was a dry run: nothing was changed.", str)


def _time(text: str) -> datetime:
    try:
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a time with an offset, like 2027-03-01T09:00Z")
