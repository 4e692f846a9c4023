import signal
import time
from contextlib import closing
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from rich.text import Text

from notifyhub.cli.output import Output, plain
from notifyhub.cli.scenes import MARGIN, print_scene
from notifyhub.local.demo import runner, script
from notifyhub.local.errors import StackError
from notifyhub.local.stack import Stack

INTRODUCTION = (
    "Starting a private PostgreSQL and Redis, the API, the workers, and a sandbox that plays "
    "APNs, FCM, SendGrid, SMTP and Twilio. Nothing reaches a real person. Times are UTC."
)
NEXT = (
    "To try it yourself, run `notifyhub dev`, or `make dev` in a checkout. It keeps running, "
    "and prints the admin's address and a curl line."
)


class Command(BaseCommand):
    help = "Send sample notifications through a throwaway stack, and check that they arrive."
    requires_system_checks = ()

    def handle(self, *args: str, **options: Any) -> None:
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # each must clean up
            signal.signal(stop, signal.default_int_handler)
        output, began = Output(self, options), time.monotonic()
        output.line(Text("NotifyHub demo", "bold"))
        output.line(Text(INTRODUCTION), lead=Text(MARGIN))
        try:
            with runner.throwaway_stack() as stack:
                output.line(Text(f"{MARGIN}Ready in {time.monotonic() - began:.0f} s.", "dim"))
                scenes = _perform(stack, output)
        except StackError as error:
            raise CommandError(error) from error
        output.line()
        if failed := [scene.title for scene in scenes if not scene.held]:
            raise CommandError(f"These scenes went wrong: {'; '.join(failed)}.")
        checks, took = sum(len(scene.checks) for scene in scenes), time.monotonic() - began
        output.line(Text(f"All {checks} checks held, in {took:.0f} s.", "bold green"))
        output.line(Text(f"The stack is stopped and its data deleted. {NEXT}"), lead=Text(MARGIN))


def _perform(stack: Stack, output: Output) -> list[runner.Played]:
    scenes = []
    with closing(runner.play(stack, script.SCENES)) as results:
        for number, scene in enumerate(results, 1):
            print_scene(output, number, scene)
            scenes.append(scene)
    if not all(scene.held for scene in scenes):
        for name, lines in runner.last_logs(stack).items():
            output.line(Text(f"\nThe end of {name}'s log", "bold"))
            for line in lines:
                output.line(plain(line, "dim"), lead=Text(MARGIN))
    return scenes
