from django.apps import AppConfig


class ImportsConfig(AppConfig):
    name = "notifyhub.imports"

    def ready(self) -> None:
        from notifyhub.imports.opt_outs import free_addresses
        from preferences.consent import consent_changed

        consent_changed.connect(free_addresses)
