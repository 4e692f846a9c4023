"""`preferences.addresses`, with a short cut for addresses that are plainly right.

Its full checks would take a third of an import's time. Anything in doubt still goes through them.
"""

import re
from functools import cache, lru_cache

from phonenumbers import PhoneMetadata, region_code_for_country_code

from preferences.addresses import normalise_email, normalise_phone

_PLAIN_EMAIL = re.compile(r"[A-Za-z0-9_+-]+(?:\.[A-Za-z0-9_+-]+)*@(.+)")
_PLAIN_PHONE = re.compile(r"\+[1-9][0-9]{6,14}")


def read_email(text: str) -> str:
    plain = len(text) <= 254 and _PLAIN_EMAIL.fullmatch(text)
    return text if plain and _is_domain(plain[1]) else normalise_email(text)


def read_phone(text: str, region: str | None) -> str:
    if _PLAIN_PHONE.fullmatch(text):
        for end in (2, 3, 4):
            if plan := _numbering_plan(text[1:end]):
                lengths, trunk_prefix = plan
                if len(text) - end in lengths and not trunk_prefix.match(text, end):
                    return text
                break
    return normalise_phone(text, region)


@lru_cache(maxsize=4096)
def _is_domain(domain: str) -> bool:
    address = f"a@{domain}"
    try:
        return "@" not in domain and normalise_email(address) == address
    except ValueError:
        return False


@cache
def _numbering_plan(calling_code: str) -> tuple[tuple[int, ...], re.Pattern[str]] | None:
    """The lengths of national numbers, and what the library might strip from the front of one."""
    metadata = PhoneMetadata.metadata_for_region(region_code_for_country_code(int(calling_code)))
    if not metadata or not metadata.general_desc:
        return None
    prefix = metadata.national_prefix_for_parsing or "0"
    return tuple(metadata.general_desc.possible_length), re.compile(f"0|{prefix}")
