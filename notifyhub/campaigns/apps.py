from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created


class CampaignsConfig(AppConfig):
    name = "notifyhub.campaigns"

    def ready(self) -> None:
        connection_created.connect(_turn_off_jit)


def _turn_off_jit(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    """Compiling the test for an area of many polygons takes far longer than running it."""
    with connection.connection.cursor() as cursor:
        cursor.execute("SET jit = off")
