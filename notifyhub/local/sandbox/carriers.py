"""What carriers know of a number, and which senders they let through to it."""

import phonenumbers
from phonenumbers import PhoneNumberType

_NUMERIC_SENDERS_ONLY = ("US", "CA")


def country(number: str) -> str | None:
    parsed = _parse(number)
    return phonenumbers.region_code_for_number(parsed) if parsed else None


def exists(number: str) -> bool:
    return _kind(number) != PhoneNumberType.UNKNOWN


def is_landline(number: str) -> bool:
    return _kind(number) == PhoneNumberType.FIXED_LINE


def is_premium(number: str) -> bool:
    return _kind(number) == PhoneNumberType.PREMIUM_RATE


def is_name(sender: str) -> bool:
    return any(map(str.isalpha, sender))


def bars_sender(sender: str, number: str) -> bool:
    return is_name(sender) and country(number) in _NUMERIC_SENDERS_ONLY


def _kind(number: str) -> int:
    parsed = _parse(number)
    return phonenumbers.number_type(parsed) if parsed else PhoneNumberType.UNKNOWN


def _parse(number: str) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(number)
    except phonenumbers.NumberParseException:
        return None
