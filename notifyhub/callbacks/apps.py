from django.apps import AppConfig


class CallbacksConfig(AppConfig):
    name = "notifyhub.callbacks"

    def ready(self) -> None:
        from notifyhub.callbacks import people
        from preferences.consent import consent_changed
        from preferences.devices import tokens_disabled
        from preferences.suppressions import suppressions_changed

        consent_changed.connect(people.announce_consent)
        suppressions_changed.connect(people.announce_suppressions)
        tokens_disabled.connect(people.announce_tokens)
