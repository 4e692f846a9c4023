"""The replies with which people stop and restart text messages."""

import re
import unicodedata
from collections.abc import Iterable

from notifyhub.providers.options import BadOption, Options
from notifyhub.providers.receipts import Inbound, Keyword

STOP_WORDS = (
    *("STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT"),
    *("ARRÊT", "ARRÊTE", "ARRÊTER", "ARRÊTEZ", "ANNULER"),  # French
    *("DÉSABONNER", "DÉSABONNEMENT", "DÉSINSCRIRE", "DÉSINSCRIPTION"),
    *("BAJA", "ALTO", "DETENER", "PARAR", "PARE", "SAIR", "CANCELAR"),  # Spanish, Portuguese
    *("STOPP", "ENDE", "ABMELDEN", "ABBESTELLEN", "AFMELDEN", "UITSCHRIJVEN"),  # German, Dutch
    *("BASTA", "ANNULLA", "DISISCRIVIMI"),  # Italian
    *("AVSLUTA", "AFMELD", "LOPETA"),  # Swedish, Danish, Finnish
    *("СТОП", "توقف", "退订", "退訂", "配信停止", "수신거부"),
)
START_WORDS = ("START", "UNSTOP", "YES")
KEYWORDS = dict.fromkeys(STOP_WORDS, Keyword.STOP) | dict.fromkeys(START_WORDS, Keyword.START)
COURTESIES = (
    *("please", "pls", "plz", "kindly", "sorry", "hi", "hello", "cheers", "thx", "ty"),
    *("thanks", "many thanks", "thanks a lot", "no thanks"),
    *("thank you", "thank you very much", "thank you so much", "no thank you"),
    *("s'il vous plaît", "s'il te plaît", "svp", "stp", "bonjour"),
    *("merci", "merci beaucoup", "non merci"),
    *("por favor", "porfa", "hola", "gracias", "muchas gracias", "no gracias"),
    *("olá", "obrigado", "obrigada"),
    *("bitte", "hallo", "danke", "danke schön", "vielen Dank", "nein danke"),
    *("alstublieft", "alsjeblieft", "aub", "graag", "bedankt", "dank u", "dank je"),
    *("per favore", "per piacere", "grazie", "tack", "tak", "takk", "kiitos"),
    *("пожалуйста", "спасибо", "من فضلك", "شكرا", "谢谢", "謝謝"),
)
MOST_WORDS = 20  # in one keyword or courtesy, which may be spelt out letter by letter


class SmsOptions(Options):
    stop_words: tuple[str, ...] = ()
    start_words: tuple[str, ...] = ()


class Keywords:
    """Reads replies, knowing a provider's own keywords as well as the usual ones."""

    def __init__(self, stop_words: Iterable[str] = (), start_words: Iterable[str] = ()) -> None:
        # Courtesies map to None, since they mean nothing alone.
        self._meanings: dict[str, Keyword | None] = dict.fromkeys(map(_key, COURTESIES))
        self._meanings |= {_key(word): keyword for word, keyword in KEYWORDS.items()}
        # "Yes please" is likelier to answer some other question than to undo a STOP.
        self._only_alone = {_key("YES")}
        for word in stop_words:
            self._add("stop_words", word, Keyword.STOP)
        for word in start_words:
            self._add("start_words", word, Keyword.START)

    def read(self, text: str, sender: str) -> list[Inbound]:
        """The whole reply must be a keyword, apart from courtesies, punctuation and emoji."""
        keyword = self._keyword(text)
        is_phone = re.fullmatch(r"\+[0-9]{5,15}", sender)
        return [Inbound(keyword, sender)] if keyword and is_phone else []

    def _add(self, option: str, word: str, keyword: Keyword) -> None:
        key = _key(word)
        if not key or len(_words(word)) > MOST_WORDS:
            raise BadOption(option, f"{word!r} must have from 1 to {MOST_WORDS} words")
        known = self._meanings.get(key)
        if known not in (None, keyword):
            raise BadOption(option, f"{word!r} already means {known}")
        if known is None and keyword is Keyword.START:
            self._only_alone.add(key)
        self._meanings[key] = keyword

    def _keyword(self, text: str) -> Keyword | None:
        phrases = self._phrases(_words(text))
        if self._only_alone.intersection(phrases):
            is_alone = len(phrases) == 1 and re.fullmatch(r"[\w\s.!¡-]*", text)
            return Keyword.START if is_alone else None
        found = {keyword for phrase in phrases if (keyword := self._meanings[phrase])}
        return found.pop() if len(found) == 1 else None

    def _phrases(self, words: list[str]) -> list[str]:
        """The known phrases that the words make up, or none if any word is left over."""
        phrases, start = [], 0
        while start < len(words):
            ends = range(min(start + MOST_WORDS, len(words)), start, -1)
            end = next((e for e in ends if "".join(words[start:e]) in self._meanings), None)
            if end is None:
                return []
            phrases.append("".join(words[start:end]))
            start = end
        return phrases


def _words(text: str) -> list[str]:
    """In lower case and without accents. Symbols go first, since some decompose into letters."""
    plain = "".join(" " if unicodedata.category(char)[0] == "S" else char for char in text)
    decomposed = unicodedata.normalize("NFKD", plain).casefold()
    letters = "".join(char for char in decomposed if unicodedata.category(char)[0] != "M")
    return re.findall(r"[^\W_]+", letters)


def _key(phrase: str) -> str:
    """Without its spaces, so that "opt-out", "opt out" and "optout" are one."""
    return "".join(_words(phrase))


def read_reply(text: str, sender: str) -> list[Inbound]:
    """For an adapter that has no keywords of its own."""
    return Keywords().read(text, sender)
