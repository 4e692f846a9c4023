from django.apps import AppConfig

from notifyhub.privacy.periods import read_periods


class PrivacyConfig(AppConfig):
    name = "notifyhub.privacy"

    def ready(self) -> None:
        read_periods()  # a mistake stops every process, rather than retention alone and unseen
