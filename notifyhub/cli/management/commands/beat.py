from typing import Any

from celery import signals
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
            for signal in (signals.beat_init, signals.after_task_publish):
                signal.connect(lambda **_: file.touch(), weak=False)
        level = "INFO" if options["verbosity"] > 1 else "WARNING"
        app.Beat(loglevel=level, quiet=True).run()
