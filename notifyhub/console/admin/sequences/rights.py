"""The types that only those who may change critical messages can put in a sequence."""

from notifyhub.catalog.current import current_catalog
from notifyhub.catalog.sequence_spec import SequenceSpec
from notifyhub.catalog.snapshot import MessageType
from preferences.models import Kind


def is_reserved(message_type: MessageType) -> bool:
    """A critical type, or a transactional one that a campaign could not send."""
    if message_type.category.kind == Kind.TRANSACTIONAL:
        return bool(message_type.digest or message_type.fallback or message_type.sensitive)
    return message_type.category.kind == Kind.CRITICAL


def reserved_in(spec: SequenceSpec) -> list[str]:
    """A type that cannot be read counts too, since it may be critical."""
    types = current_catalog(fresh=True).types
    return [key for key in spec.types if key not in types or is_reserved(types[key])]
