"""Ids begin with their time in milliseconds, so a table's old rows are a range of its key."""

from datetime import UTC, datetime, timedelta
from uuid import UUID

from uuid_utils.compat import uuid7

EPOCH = datetime.fromtimestamp(0, UTC)
LAST_MILLISECOND = 2**47  # in the year 6429


def new_id() -> UUID:
    return uuid7()


def first_id_at(moment: datetime) -> UUID:
    return UUID(int=int(moment.timestamp() * 1000) << 80)


def time_of(id: UUID) -> datetime:
    """When an id was made. An id of another kind gives some other time, and no error."""
    return EPOCH + timedelta(milliseconds=min(id.int >> 80, LAST_MILLISECOND))
