from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifyhub.catalog import applying
from notifyhub.core.configfile import ConfigError


class Command(BaseCommand):
    help = "Apply a catalog file, or print the catalog as one."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        apply = actions.add_parser("apply", help="add and update what FILE names; delete nothing")
        apply.add_argument("file", metavar="FILE")
        apply.add_argument("--dry-run", action="store_true", help="only show the difference")
        apply.add_argument("--force", action="store_true", help="overwrite edits made in the admin")
        actions.add_parser("dump", help="print the catalog as YAML")

    def handle(self, *args: str, action: str, **options: Any) -> None:
        if action == "dump":
            self.stdout.write(applying.dump(), ending="")
        else:
            self.apply(options["file"], dry_run=options["dry_run"], force=options["force"])

    def warn(self, text: str) -> None:
        self.stderr.write(f"Warning: {text}", self.style.WARNING)

    def apply(self, file: str, *, dry_run: bool, force: bool) -> None:
        try:
            changes = applying.apply_file(file, dry_run=dry_run, force=force, warn=self.warn)
        except ConfigError as error:
            raise CommandError(f"Nothing was changed.\n{error}") from None
        for change in changes:
            note = ": edited since the last apply; --force overwrites it" * (
                change.action == "keep"
            )
            self.stdout.write(f"{change.action} {change.label}{note}", self.style.MIGRATE_HEADING)
            for line in change.difference() if dry_run else ():
                colour = {"+": self.style.SUCCESS, "-": self.style.ERROR}.get(line[0])
                self.stdout.write(f"  {line}", colour)
        count = sum(change.action != "keep" for change in changes)
        summary = f"{count or 'No'} change{'s' * (count != 1)}"
        self.stdout.write(f"{summary} to make (dry run)." if dry_run else f"{summary} made.")
