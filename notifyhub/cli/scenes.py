"""How the demo's scenes are printed."""

from itertools import groupby

from rich.text import Text

from notifyhub.cli.output import Output, plain
from notifyhub.cli.traces import print_timeline
from notifyhub.delivery.history.timeline import Timeline
from notifyhub.local.demo.runner import Played
from notifyhub.local.demo.stage import Check, Entry
from notifyhub.local.sandbox.records import Message

MARGIN = "  "
WIDEST_RULE = 88


def print_scene(output: Output, number: int, scene: Played) -> None:
    heading = f"{number}. {scene.title} "
    rule = "─" * (min(output.console.width, WIDEST_RULE) - len(heading))
    output.line()
    output.line(Text.assemble((heading, "bold cyan"), (rule, "dim")))
    for kind, entries in groupby(_checks_last(scene), key=type):
        if kind is not str:
            output.line()
        if kind is Message:
            output.line(Text(f"{MARGIN}What the vendors received", "bold"))
        for position, entry in enumerate(entries):
            if position and kind is Timeline:
                output.line()
            _print_entry(output, entry)


def _checks_last(scene: Played) -> list[Entry]:
    return sorted(scene.entries, key=lambda entry: isinstance(entry, Check))


def _print_entry(output: Output, entry: Entry) -> None:
    match entry:
        case str():
            output.line(plain(entry), lead=Text(MARGIN))
        case Timeline():
            print_timeline(output, entry, brief=True, indent=len(MARGIN))
        case Message():
            parts = [entry.subject] if entry.channel == "email" else [entry.title, entry.body]
            said = plain(" · ".join(filter(None, parts)), "italic")
            output.line(said, lead=Text(f"{MARGIN}  {entry.vendor:<10}", "dim"))
        case Check(held=True):
            output.line(plain(entry.claim), lead=Text(f"{MARGIN}✓ ", "bold green"))
        case Check():
            failure = plain(f"FAILED: {entry.claim}. {entry.detail}", "red")
            output.line(failure, lead=Text(f"{MARGIN}✗ ", "bold red"))
