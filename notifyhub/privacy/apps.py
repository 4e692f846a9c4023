from django.apps import AppConfig

from notifyhub.privacy.periods import read_periods


class PrivacyConfig(AppConfig):
    name = "notifyhub.privacy"

    def ready(self) -> None:
        read_periods()  # fail every process at start, instead of retention alone and unnoticed
