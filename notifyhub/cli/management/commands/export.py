from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifyhub.cli.output import counted
from notifyhub.warehouse.exporting import export
from notifyhub.warehouse.folder import BadFolder


class Command(BaseCommand):
    help = "Write the delivery log's new events, and the daily totals, as gzipped JSON lines."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER", help="it remembers its place")

    def handle(self, *args: str, folder: Path, **options: Any) -> None:
        try:
            exported = export(folder)
        except (BadFolder, OSError) as error:
            raise CommandError(error) from None
        for file in exported.files:
            self.stdout.write(str(file))
        self.stderr.write(f"Exported {counted(exported.events, 'event')}.", str)
        if exported.gap:
            raise CommandError(
                "Retention had removed events before they were exported. "
                "Export more often, or raise NOTIFYHUB_KEEP_LOG."
            )
