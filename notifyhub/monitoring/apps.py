from django.apps import AppConfig
from django.core import checks
from django.core.exceptions import ImproperlyConfigured


class MonitoringConfig(AppConfig):
    name = "notifyhub.monitoring"

    def ready(self) -> None:
        checks.register(_check_variables)


def _check_variables(**_: object) -> list[checks.CheckMessage]:
    """Check the alert variables, so that `serve` refuses to start with broken alerting."""
    from notifyhub.monitoring.config import read_config

    try:
        read_config()
    except ImproperlyConfigured as error:
        return [checks.Error(str(error), id="monitoring.E001")]
    return []
