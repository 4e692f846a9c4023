from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from notifyhub.cli.output import Output, moment, plain
from notifyhub.delivery.changes import storable
from notifyhub.producers import keys
from notifyhub.producers.models import ApiKey


class Command(BaseCommand):
    help = "Create, list and revoke API keys."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new key, which is never shown again")
        create.add_argument("producer", metavar="PRODUCER", help="the service; created if new")
        actions.add_parser("list", help="show each key's prefix, producer and state")
        revoke = actions.add_parser("revoke", help="stop a key from working, at once")
        revoke.add_argument("key", metavar="KEY", help="the key, or its prefix from `keys list`")

    def handle(self, *args: str, action: str, **options: Any) -> None:
        if action == "create":
            self.create(options["producer"])
        elif action == "revoke":
            self.revoke(options["key"], Output(self, options))
        else:
            self.show(Output(self, options))

    def create(self, producer: str) -> None:
        try:
            self.stdout.write(keys.create_key(producer))
        except ValueError as error:
            raise CommandError(error) from None
        if self.stdout.isatty():
            self.stderr.write("Copy it now: only its hash is stored.", str)

    def revoke(self, given: str, output: Output) -> None:
        try:
            key = keys.revoke_key(storable(given.strip()))
        except ApiKey.DoesNotExist:  # not quoted, since it may be a secret of something else
            raise CommandError("No such key. Give a key, or a prefix from `keys list`.") from None
        output.line(plain(f"Revoked {key.prefix}, a key of {key.producer}."))

    def show(self, output: Output) -> None:
        found = ApiKey.objects.select_related("producer").order_by("producer__name", "id")
        output.table(
            ["PREFIX", "PRODUCER", "CREATED", "STATE"],
            [(key.prefix, key.producer, moment(key.created_at), _state(key)) for key in found],
        )


def _state(key: ApiKey) -> str:
    return f"revoked {moment(key.revoked_at)}" if key.revoked_at else "active"
