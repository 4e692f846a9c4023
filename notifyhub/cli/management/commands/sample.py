from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifyhub.cli import arguments
from notifyhub.local.errors import StackError
from notifyhub.local.sample.target import fill


class Command(BaseCommand):
    help = "Fill a running `notifyhub dev` with sample people, notifications and campaigns."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_state(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self.stdout.write(fill(options["state"]))
        except StackError as error:
            raise CommandError(error) from error
