from django.apps import AppConfig


class CallbacksConfig(AppConfig):
    name = "notifyhub.callbacks"

    def ready(self) -> None:
        from notifyhub.callbacks import user_events
        from preferences.consent import consent_changed
        from preferences.devices import tokens_disabled
        from preferences.suppressions import suppressions_changed

        consent_changed.connect(user_events.announce_consent)
        suppressions_changed.connect(user_events.announce_suppressions)
        tokens_disabled.connect(user_events.announce_tokens)
