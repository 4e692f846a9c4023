"""What events and runs need to know of their users."""

from collections.abc import Collection
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from notifyhub.catalog.snapshot import Catalog
from notifyhub.sequences import sql


class Person(NamedTuple):
    id: int
    user_id: str
    zone: ZoneInfo


def load(
    by: Literal["id", "external_id"], values: Collection[int | str], catalog: Catalog
) -> list[Person]:
    """Erased users are left out."""
    rows = sql.run_text(sql.statement("people").format(by=by), {"values": list(values)})
    default = catalog.defaults.timezone
    return [Person(id, user_id, ZoneInfo(zone or default)) for id, user_id, zone in rows]
