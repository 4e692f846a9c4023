import gc
import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from notifyhub.campaigns.lists import list_name
from notifyhub.imports.cells import normalise_region
from notifyhub.imports.column_detection import question_about_name
from notifyhub.imports.columns import Column, Role
from notifyhub.imports.csvfile import UTF_8, normalise_encoding
from notifyhub.imports.errors import BadColumns, BadEncoding, BadFile
from notifyhub.imports.report import Tally
from notifyhub.imports.storing import Options, store_batch
from notifyhub.imports.table import Reading, open_table

HINTS = {
    BadEncoding: " For Excel's ordinary CSV, add --encoding windows-1252.",
    BadColumns: " --map HEADER=COLUMN says how to read a column.",
}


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
        load.add_argument(
            "--map",
            action="append",
            default=[],
            metavar="HEADER=COLUMN",
            help="how to read a column, such as Baja=unsubscribed or Notes=ignore; may be repeated",
        )
        load.add_argument(
            "--encoding", default=UTF_8, metavar="NAME", help="of a CSV file, such as windows-1252"
        )
        load.add_argument(
            "--all-left", action="store_true", help="opt everyone in the file out of marketing"
        )
        load.add_argument("--dry-run", action="store_true", help="only report what would happen")

    def handle(self, *args: str, file: Path, **given: Any) -> None:
        try:
            options = Options(
                actor="command",
                region=normalise_region(given["region"]),
                list_name="" if given["list"] is None else list_name(given["list"]),
                dry_run=given["dry_run"],
                all_left=given["all_left"],
            )
            reading = Reading(
                encoding=normalise_encoding(given["encoding"]),
                region=options.region,
                mapping=dict(map(_pair, given["map"])),
            )
        except ValueError as error:
            raise CommandError(error) from None
        if isinstance(sys.stdout, io.TextIOWrapper):  # reports quote cells, in any script
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with _open(file) as opened:
                tally = self.load(opened, reading, options)
        except BadFile as error:
            raise CommandError(
                f"{error}{HINTS.get(type(error), '')} Nothing was imported."
            ) from None
        self.stdout.write(f"{'Dry run, nothing stored' if options.dry_run else 'Done'}: {tally}.")
        if tally.opted_out:
            self.stdout.write(f"Rows with an opt-out: {tally.opted_out:,}.")
        if tally.opt_outs_kept:
            self.stdout.write(f"Opt-outs kept against the file: {tally.opt_outs_kept:,}.")
        if tally.refused:
            raise CommandError(f"Refused {tally.refused:,} of {tally.rows:,} rows.")

    def load(self, file: IO[bytes], reading: Reading, options: Options) -> Tally:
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
            with open_table(file, reading=reading) as table:
                self.say(bar, list(_about(table.columns, Path(file.name).name, options)))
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


def _about(columns: Sequence[Column], file_name: str, options: Options) -> Iterator[str]:
    yield f"Columns: {', '.join(map(str, columns))}"
    for column in columns:
        is_opt_out = column.role is Role.OPT_OUT
        if column.note:
            yield f"{repr(column.header) if is_opt_out else column.target}: {column.note}"
        if column.question:
            yield (
                f"Warning: {column.header!r} is unclear, and is read as {column.target}. "
                f"{column.question}"
            )
    if any(column.question for column in columns):
        yield (
            "Say how to read a column with --map HEADER=COLUMN, where COLUMN is for example "
            "subscribed, unsubscribed, unsubscribed:VALUE,VALUE or attribute."
        )
    if not options.all_left and (question := question_about_name(file_name, columns)):
        yield f"Warning: {question} If they all have, import it with --all-left."


def _pair(text: str) -> tuple[str, str]:
    header, equals, target = text.rpartition("=")
    if not equals:
        raise ValueError(f"--map takes HEADER=COLUMN, such as Baja=unsubscribed, not {text!r}.")
    return header.strip(), target.strip()


def _open(path: Path) -> IO[bytes]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise BadFile(f"Cannot read {path}: {error.strerror}.") from None
    if not file.seekable():
        file.close()
        raise BadFile(f"{path} is a pipe. Save its content to a file first.")
    return file
