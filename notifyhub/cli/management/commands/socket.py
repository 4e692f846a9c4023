import asyncio
import resource
import signal
from contextlib import suppress
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifyhub.cli import arguments
from notifyhub.gateway.server import Gateway
from notifyhub.local.ports import is_free


class Command(BaseCommand):
    help = "Serve the inbox's WebSockets."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        arguments.add_address(parser, default_port=8001)

    def handle(self, *args: Any, **options: Any) -> None:
        host, port = options["host"], options["port"]
        if not is_free(port, host):
            raise CommandError(f"Cannot listen on {host}:{port}: it is in use or not allowed.")
        # Each socket is an open file, and the usual soft limit is 1,024.
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        gateway = Gateway(host, port)
        # This covers the time before uvicorn has set its own handler. It also takes the signal
        # that uvicorn raises again once it has stopped, which would spoil the exit status.
        signal.signal(signal.SIGTERM, lambda *_: gateway.stop())
        asyncio.run(gateway.serve())
