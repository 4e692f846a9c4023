"""How many parts, and so how many charges, a text message takes (3GPP TS 23.038 and 23.040)."""

from dataclasses import dataclass
from typing import Literal

_BASIC = frozenset(
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
)
_EXTENSION = frozenset("\f^{}\\[~]|€")  # each takes two septets
_GSM = _BASIC | _EXTENSION


@dataclass(frozen=True, slots=True)
class SmsSize:
    parts: int
    encoding: Literal["GSM-7", "UCS-2"]


def is_gsm(text: str) -> bool:
    return _GSM.issuperset(text)


def count_parts(text: str) -> SmsSize:
    if is_gsm(text):
        widths = [2 if character in _EXTENSION else 1 for character in text]
        return SmsSize(_pack(widths, alone=160, joined=153), "GSM-7")
    widths = [2 if ord(character) > 0xFFFF else 1 for character in text]
    return SmsSize(_pack(widths, alone=70, joined=67), "UCS-2")


def _pack(widths: list[int], *, alone: int, joined: int) -> int:
    """A character two units wide is never split between parts."""
    if sum(widths) <= alone:
        return 1
    parts, used = 1, 0
    for width in widths:
        if used + width > joined:
            parts, used = parts + 1, 0
        used += width
    return parts
