"""The replies with which people stop and restart text messages."""

import re

from notifyhub.providers.receipts import Inbound, Keyword

STOP_WORDS = ("STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT")
START_WORDS = ("START", "UNSTOP", "YES")
KEYWORDS = dict.fromkeys(STOP_WORDS, Keyword.STOP) | dict.fromkeys(START_WORDS, Keyword.START)


def read_reply(text: str, sender: str) -> list[Inbound]:
    """Only a whole message counts, but "Stop." and "opt-out" mean what they say."""
    keyword = KEYWORDS.get(re.sub(r"[\s.!-]", "", text).upper())
    is_phone = re.fullmatch(r"\+[0-9]{5,15}", sender)
    return [Inbound(keyword, sender)] if keyword and is_phone else []
