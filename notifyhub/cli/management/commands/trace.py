from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifyhub.cli import arguments
from notifyhub.cli.output import Output, plain
from notifyhub.cli.traces import print_story
from notifyhub.delivery import tracing
from notifyhub.delivery.stories import Story


class Command(BaseCommand):
    help = "Show what became of a notification: each delivery, attempt, receipt and decision."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "text",
            metavar="ID_OR_KEY",
            help="a notification's or delivery's id, an idempotency key or a vendor's id; "
            "failing those, a user id, email, phone or device token",
        )
        parser.add_argument(
            "--limit",
            type=arguments.positive,
            default=10,
            metavar="N",
            help="of several matches, show the newest N; default: %(default)s",
        )

    def handle(self, *args: str, text: str, limit: int, **options: Any) -> None:
        found = tracing.identified(text)
        if not found.exists():
            found = tracing.search(text)
        limit = min(limit, tracing.MOST_MATCHES)
        notifications = list(tracing.with_events(found)[: limit + 1])
        if not notifications:
            raise CommandError(f"No notification matches '{plain(text)}'.")
        output = Output(self, options)
        for position, notification in enumerate(notifications[:limit]):
            if position:
                output.line()
            print_story(output, Story.of(notification))
        if len(notifications) > limit:
            self.stderr.write("Older notifications match too. Raise --limit to see them.", str)
