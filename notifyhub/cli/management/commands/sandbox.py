from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from notifyhub.cli import arguments
from notifyhub.local.ports import HOST
from notifyhub.local.sandbox.credentials import prepare
from notifyhub.local.sandbox.server import serve


class Command(BaseCommand):
    help = "Run the sandbox alone: a stand-in for every vendor."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--state", type=Path, default=Path(".notifyhub-sandbox"), help="default: %(default)s")
        add("--host", default=HOST, help="default: %(default)s. It has no login")
        add("--name", default=HOST, help="by which NotifyHub reaches it; default: %(default)s")
        add("--via", default="", metavar="URL", help="post receipts here, not to the public URL")
        add("--port", type=arguments.port, default=8025, help="default: %(default)s")
        add("--apns-port", type=arguments.port, default=8026, help="default: %(default)s")
        add("--smtp-port", type=arguments.port, default=8027, help="default: %(default)s")
        add("--prepared", action="store_true", help="use the state folder's files as they are")

    def handle(self, *args: Any, **options: Any) -> None:
        state_dir, port = options["state"].resolve(), options["port"]
        if not options["prepared"]:
            state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            others = options["apns_port"], options["smtp_port"]
            providers = prepare(state_dir, port, *others, host=options["name"])
            self.stdout.write(f"NOTIFYHUB_PROVIDERS={providers}")
        self.stdout.write(f"See what arrives at http://{HOST}:{port}")
        self.stdout.flush()
        serve(state_dir, port, settings.PUBLIC_URL, options["host"], options["via"])
