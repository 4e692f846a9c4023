from django.apps import AppConfig
from django.core import checks


class SecurityConfig(AppConfig):
    name = "notifyhub.security"

    def ready(self) -> None:
        from notifyhub.security.startup import deploy_check

        checks.register(deploy_check, checks.Tags.security, deploy=True)
