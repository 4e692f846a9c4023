from django.apps import AppConfig


class SequencesConfig(AppConfig):
    name = "notifyhub.sequences"

    def ready(self) -> None:
        from notifyhub.catalog.checks import MORE_CHECKS
        from notifyhub.sequences.checks import mistakes

        MORE_CHECKS.append(mistakes)
