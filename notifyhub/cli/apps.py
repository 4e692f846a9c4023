from django.apps import AppConfig
from django.core import checks


class CliConfig(AppConfig):
    name = "notifyhub.cli"

    def ready(self) -> None:
        from notifyhub.cli.startup_checks import deploy_check

        checks.register(deploy_check, checks.Tags.security, deploy=True)
