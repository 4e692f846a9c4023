from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate


class DeliveryConfig(AppConfig):
    name = "notifyhub.delivery"

    def ready(self) -> None:
        from notifyhub.delivery.storage import apply_settings
        from notifyhub.delivery.waking import reconsider_held
        from preferences.consent import timing_changed

        timing_changed.connect(reconsider_held)
        connection_created.connect(_limit_idle_transactions)
        post_migrate.connect(apply_settings, sender=self)


def _limit_idle_transactions(connection: BaseDatabaseWrapper, **_: object) -> None:
    """A frozen process would otherwise keep its row locks, and others would wait for ever."""
    with connection.connection.cursor() as cursor:
        cursor.execute("SET idle_in_transaction_session_timeout = '20s'")
