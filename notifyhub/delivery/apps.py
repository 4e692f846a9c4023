from django.apps import AppConfig
from django.db.models.signals import post_migrate


class DeliveryConfig(AppConfig):
    name = "notifyhub.delivery"

    def ready(self) -> None:
        from notifyhub.delivery.queue.holds import reconsider
        from notifyhub.delivery.queue.session_settings import store_settings
        from notifyhub.delivery.queue.table_settings import apply_settings
        from preferences.consent import timing_changed

        timing_changed.connect(reconsider)
        post_migrate.connect(store_settings, sender=self)
        post_migrate.connect(apply_settings, sender=self)
