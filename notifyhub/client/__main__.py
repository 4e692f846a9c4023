"""`notifyhub-client`: the server's `catalog` command, for a machine that has only the client."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace

from notifyhub.client import catalog_command


def main() -> None:
    parser = ArgumentParser(prog="notifyhub-client")
    commands = parser.add_subparsers(dest="command", required=True)
    catalog = commands.add_parser("catalog", help=catalog_command.HELP)
    catalog_command.add_arguments(catalog, needs_url=True)
    given = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a dump is UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _run(given)
    except catalog_command.Failed as error:
        sys.exit(f"CommandError: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # a reader such as `head` has had enough
        os._exit(1)  # an ordinary exit would flush again


def _run(given: Namespace) -> None:
    if given.action == "dump":
        print(catalog_command.dump(given.url, given.images), end="", flush=True)
        return
    report = catalog_command.apply(
        given.url, given.file, given.images, dry_run=given.dry_run, force=given.force
    )
    for warning in report["warnings"]:
        print(f"Warning: {warning}", file=sys.stderr)
    for line, _ in catalog_command.lines(report):
        print(line, flush=True)


if __name__ == "__main__":
    main()
