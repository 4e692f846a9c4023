import gc
import io
import sys
from pathlib import Path
from typing import IO, Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from notifyhub.campaigns.lists import list_name
from notifyhub.imports.cells import normalise_region
from notifyhub.imports.errors import BadFile
from notifyhub.imports.report import Tally
from notifyhub.imports.storing import Options, store_batch
from notifyhub.imports.table import open_table


class Command(BaseCommand):
    help = "Import users from a CSV or xlsx file."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        load = actions.add_parser("import", help="add and update users; exit 1 if a row is refused")
        load.add_argument("file", type=Path, metavar="FILE", help="CSV or xlsx")
        load.add_argument(
            "--region", default="", metavar="CC", help="country of phones that have no country code"
        )
        load.add_argument("--list", metavar="NAME", help="add the rows' users to this list")
        load.add_argument("--dry-run", action="store_true", help="only report what would happen")

    def handle(self, *args: str, file: Path, **given: Any) -> None:
        try:
            options = Options(
                actor="command",
                region=normalise_region(given["region"]),
                list_name="" if given["list"] is None else list_name(given["list"]),
                dry_run=given["dry_run"],
            )
        except ValueError as error:
            raise CommandError(error) from None
        if isinstance(sys.stdout, io.TextIOWrapper):  # reports quote cells, in any script
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with _open(file) as opened:
                tally = self.load(opened, options)
        except BadFile as error:
            raise CommandError(f"{error} Nothing was imported.") from None
        self.stdout.write(f"{'Dry run, nothing stored' if options.dry_run else 'Done'}: {tally}.")
        if tally.opt_outs_kept:
            self.stdout.write(f"Opt-outs kept against the file: {tally.opt_outs_kept:,}.")
        if tally.refused:
            raise CommandError(f"Refused {tally.refused:,} of {tally.rows:,} rows.")

    def load(self, file: IO[bytes], options: Options) -> Tally:
        gc.freeze()  # or every few batches would set off a walk through all of Django's objects
        total = Tally()
        console = Console(stderr=True)
        bar = Progress(
            *Progress.get_default_columns(),
            MofNCompleteColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not console.is_terminal,
        )
        with bar:
            task = bar.add_task("Reading", total=None)
            with open_table(file) as table:
                self.say(bar, [f"Columns: {', '.join(map(str, table.columns))}"])
                self.say(bar, [f"{c.target}: {text}" for c, text in table.cautions().items()])
                bar.update(task, description="Importing", total=table.size)
                for batch in table.batches():
                    tally, remarks = store_batch(table.columns, batch, options)
                    total += tally
                    self.say(bar, list(map(str, remarks)))
                    bar.advance(task, len(batch))
        return total

    def say(self, bar: Progress, lines: list[str]) -> None:
        """Prints above the bar."""
        if lines:
            if not bar.disable:
                bar.stop()
            self.stdout.write("\n".join(lines))
            bar.start()


def _open(path: Path) -> IO[bytes]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise BadFile(f"Cannot read {path}: {error.strerror}.") from None
    if not file.seekable():
        file.close()
        raise BadFile(f"{path} is a pipe. Save its content to a file first.")
    return file
