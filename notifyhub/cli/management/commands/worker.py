import os
import socket
import sys
from typing import Any

from celery import signals
from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifyhub.celery import app
from notifyhub.cli import arguments
from notifyhub.core import queues
from notifyhub.delivery.queue import locks

LOW_PRIORITY_QUEUES = {*queues.BULK, queues.BACKGROUND}
LOW_PRIORITY_NICENESS = 10


class Command(BaseCommand):
    help = "Run a Celery worker. SIGTERM lets it finish what is in flight."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queues", nargs="+", metavar="QUEUE", help=", ".join(queues.ALL))
        parser.add_argument(
            "--concurrency",
            type=arguments.positive,
            default=2,  # one process keeps claiming while the other waits out a slow vendor
            help="processes; default: %(default)s",
        )
        arguments.add_heartbeat_file(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        names = [name for given in options["queues"] for name in given.split(",")]
        if unknown := [name for name in names if name not in queues.ALL]:
            raise CommandError(f"No queue is named {unknown[0]!r}. Use: {', '.join(queues.ALL)}")
        if LOW_PRIORITY_QUEUES.issuperset(names):
            signals.worker_process_init.connect(_give_way)
        if file := options["heartbeat_file"]:

            def keep_touching(**_: object) -> None:
                file.touch()
                signals.heartbeat_sent.connect(lambda **_: file.touch(), weak=False)

            signals.worker_ready.connect(keep_touching, weak=False)
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # they import the API and the admin
        # Not through Celery's command line, which would import Flower into every worker.
        worker = app.Worker(
            queues=names,
            hostname=f"{'+'.join(names)}@{socket.gethostname()}",
            concurrency=options["concurrency"],
            loglevel="INFO" if options["verbosity"] > 1 else "WARNING",
            pool_cls="prefork",
            heartbeat_interval=5,
            without_gossip=True,
            without_mingle=True,
            quiet=True,
        )
        worker.start()
        sys.exit(worker.exitcode)


def _give_way(**_: object) -> None:
    os.nice(LOW_PRIORITY_NICENESS)
    locks.mark_as_bulk()
