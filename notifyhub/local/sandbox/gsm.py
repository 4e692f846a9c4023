"""How a carrier encodes a text, and into how many segments."""

import math

_BASIC = (
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
)
_EXTENDED = frozenset("^{}\\[]~|€\f")
_ALPHABET = frozenset(_BASIC) | _EXTENDED


def squeeze(text: str) -> str:
    """What is left of a text that is sent as GSM-7."""
    return "".join(char if char in _ALPHABET else "?" for char in text)


def segments(text: str, unicode: bool = False) -> int:
    if unicode or not _ALPHABET.issuperset(text):
        units, whole, part = len(text.encode("utf-16-le")) // 2, 70, 67
    else:
        units, whole, part = len(text) + sum(char in _EXTENDED for char in text), 160, 153
    return 1 if units <= whole else math.ceil(units / part)
