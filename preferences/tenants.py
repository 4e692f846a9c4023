"""Finding tenants."""

from collections.abc import Iterable

from preferences.models import Tenant


def unknown(ids: Iterable[str | None]) -> set[str]:
    """Those of the ids that no tenant has. It makes no query if none is given."""
    wanted = {id for id in ids if id}
    if not wanted:
        return wanted
    return wanted - {*Tenant.objects.filter(id__in=wanted).values_list("id", flat=True)}
