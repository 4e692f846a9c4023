from signal import SIGINT, SIGTERM, signal
from typing import Any

from celery import signals
from celery.apps.beat import Beat
from celery.beat import Service
from django.core.management.base import BaseCommand, CommandParser
from django.db import connection

from notifyhub.celery import app
from notifyhub.cli import arguments


class Command(BaseCommand):
    help = "Run the scheduler, whose tick wakes workers for whatever is due."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_heartbeat_file(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        connection.ensure_connection()  # fails in one line, where Celery would print a traceback
        if file := options["heartbeat_file"]:
            for event in (signals.beat_init, signals.after_task_publish):
                event.connect(lambda **_: file.touch(), weak=False)
        level = "INFO" if options["verbosity"] > 1 else "WARNING"
        StoppableBeat(app=app, loglevel=level, quiet=True).run()


class StoppableBeat(Beat):
    def install_sync_handler(self, service: Service) -> None:
        """Celery's own handler closes the database connection. Inside a query that raises an
        error, which the scheduler catches, and beat then runs on."""

        def stop(*_: object) -> None:
            service.stop()
            raise SystemExit

        for number in (SIGTERM, SIGINT):
            signal(number, stop)
