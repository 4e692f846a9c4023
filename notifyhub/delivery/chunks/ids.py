"""A run's ids are derived and not stored, so a receipt can name a delivery that has no row.

They are UUIDs of version 8: the run's start in milliseconds, 22 random bits, and a serial number.
That is 40 bits for the recipient, 4 for the channel and 8 for the device. A notification has zero
for the last two.
"""

from uuid import UUID, uuid4

from notifyhub.core.ids import new_id

SERIAL_BITS = 52
SERIAL_MASK = (1 << SERIAL_BITS) - 1
DEVICE_BITS = 8
DELIVERY_BITS = 4 + DEVICE_BITS
VERSION_SHIFT = 76
TIME_MASK = (1 << 48) - 1 << 80


def new_first_id() -> UUID:
    """Only the time is taken from `new_id`, whose next bits stay the same for a millisecond."""
    bits = (new_id().int & TIME_MASK | uuid4().int & ~TIME_MASK) >> SERIAL_BITS << SERIAL_BITS
    return UUID(int=bits & ~(0xF << VERSION_SHIFT) | 8 << VERSION_SHIFT)


def is_derived(id: UUID) -> bool:
    return id.int >> VERSION_SHIFT & 0xF == 8


def is_first(id: UUID) -> bool:
    """Whether it is a run's `first_id`, which no message has."""
    return is_derived(id) and not serial_of(id)


def notification_id(first_id: UUID, recipient_id: int) -> UUID:
    return UUID(int=first_id.int | recipient_id << DELIVERY_BITS)


def delivery_id(notification_id: UUID, channel: int, device: int) -> UUID:
    """`channel` is a position in the run's channels, and `device` one in the person's devices."""
    return UUID(int=notification_id.int | (channel + 1) << DEVICE_BITS | device)


def last_id(first_id: UUID) -> UUID:
    return UUID(int=first_id.int | SERIAL_MASK)


def first_id_of(id: UUID) -> UUID:
    return UUID(int=id.int >> SERIAL_BITS << SERIAL_BITS)


def notification_of(delivery_id: UUID) -> UUID:
    return UUID(int=delivery_id.int >> DELIVERY_BITS << DELIVERY_BITS)


def serial_of(id: UUID) -> int:
    return id.int & SERIAL_MASK


def recipient_of(id: UUID) -> int:
    return (id.int & SERIAL_MASK) >> DELIVERY_BITS


def channel_of(delivery_id: UUID) -> int:
    return (delivery_id.int & (1 << DELIVERY_BITS) - 1) // (1 << DEVICE_BITS) - 1
