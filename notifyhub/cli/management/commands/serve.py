import multiprocessing
import os
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from granian import Granian
from granian.constants import Interfaces

from notifyhub.cli import arguments
from notifyhub.local.ports import is_free


class Command(BaseCommand):
    help = "Serve the API and the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_address(parser, default_port=8000)
        parser.add_argument(
            "--workers",
            type=arguments.positive,
            default=os.environ.get("NOTIFYHUB_WEB_WORKERS", "1"),
            help="processes; default: %(default)s",
        )
        parser.add_argument(
            "--threads",
            type=arguments.positive,
            default=os.environ.get("NOTIFYHUB_WEB_THREADS", "4"),
            help="in each process, each with a database connection; default: %(default)s",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        host, port = options["host"], options["port"]
        # granian would share the port with another granian, and take half of its requests.
        if not is_free(port, host):
            raise CommandError(f"Cannot listen on {host}:{port}: it is in use or not allowed.")
        if sys.platform == "linux":
            # The default until Python 3.14. A spawned worker inherits no lock, so the local stack
            # could not end it after its parent was killed.
            multiprocessing.set_start_method("fork", force=True)
        Granian(
            "notifyhub.wsgi:application",
            interface=Interfaces.WSGI,
            address=host,
            port=port,
            workers=options["workers"],
            blocking_threads=options["threads"],
            websockets=False,
            respawn_failed_workers=True,
            workers_kill_timeout=10,
        ).serve()
