import os
import re
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from flower.inspector import Inspector
from flower.views import BaseHandler

from notifyhub.celery import app
from notifyhub.cli import arguments
from notifyhub.core import queues
from notifyhub.monitoring.flower import show_real_depths

LOGIN = re.compile(r"[^:,]+:[^,]+")  # Flower splits its setting at commas


class Command(BaseCommand):
    help = "Run Flower, Celery's monitor, behind the login in NOTIFYHUB_FLOWER_AUTH."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_address(parser, default_port=5555)

    def check_options(self, options: dict[str, Any]) -> None:
        if not LOGIN.fullmatch(os.environ.get("NOTIFYHUB_FLOWER_AUTH", "")):
            raise CommandError("Set NOTIFYHUB_FLOWER_AUTH to user:password, with no comma in it.")

    def handle(self, *args: Any, **options: Any) -> None:
        self.check_options(options)
        # As an argument, `ps` would show it.
        os.environ["FLOWER_BASIC_AUTH"] = os.environ["NOTIFYHUB_FLOWER_AUTH"]
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        # Flower lists only queues that have a worker, but one without is the one to watch.
        BaseHandler.get_active_queue_names = lambda _: list(queues.ALL)
        # A worker's `conf` is all of Django's settings, with the password in REDIS_URL.
        Inspector.inspect_methods = tuple(set(Inspector.inspect_methods) - {"conf"})
        show_real_depths()
        app.start(["flower", f"--address={options['host']}", f"--port={options['port']}"])
