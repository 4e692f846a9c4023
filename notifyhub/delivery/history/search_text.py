"""Parsing search text into every id, key and address that it could mean, as they are stored."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import parse_qs, unquote
from uuid import UUID

from django.core.signing import BadSignature

from notifyhub.delivery.queue.transitions import storable
from notifyhub.delivery.send import links
from preferences.addresses import phone_readings
from preferences.identity import spellings

LONGEST = 2048  # a device token, in a URL
MOST_OF_A_KIND = 5  # such as emails in one text
PUNCTUATION = " #\"'`*<>()[]{}.,;:!?«»\u2018\u2019\u201c\u201d\u201e"

EMAIL = re.compile(r"(?<![^\s<>()\[\],;:\"])[^\s<>()\[\],;:\"@]+ ?@ ?[\w.-]*\w")
# Digits inside a word, such as a key or an id, are no phone.
PHONE = re.compile(r"(?<![\w+-])\(?\+? ?\(?\d[\d ()./\u2010-\u2015-]{5,26}\d(?![\d@]|[^\Wx])")
OUR_ID = re.compile(r"\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b", re.IGNORECASE)
LABELLED = re.compile(r"[^\d@:=]{1,40}?(?:[:=]|[ #](?=\S*\d))(.+)")  # "Order no. 5502"
NUMBERED = re.compile(r"#([\w-]+)")
WORD = re.compile(r"[\w-]+")
URI = re.compile(r"\b(?:https?|mailto|tel|sms):", re.IGNORECASE)
URL = re.compile(r"(?:https?://[^\s/]+|(?<!\S)(?=/admin/))(/[^\s?#<>\"]*)(?:\?([^\s#<>\"]*))?")
USER_PAGE = re.compile(r"/admin/preferences/recipient/([0-9]{1,18})\b")
SIGNED_PAGE = re.compile(r"/(preferences|unsubscribe)/([\w.-]+\.[\w-]{43})")
# What SendGrid adds to the id that it gave us, in its events and in the Message-ID header.
VENDOR_SUFFIX = re.compile(r"(\.(filter|recvd)|@).*")


@dataclass(slots=True)
class Clues:
    text: str  # as it looks on the screen
    names: set[str] = field(default_factory=set)  # user ids, keys, tokens and searchable values
    addresses: set[str] = field(default_factory=set)
    ids: set[UUID] = field(default_factory=set)  # of notifications and deliveries
    people: set[int] = field(default_factory=set)  # named by a link, by primary key

    @property
    def vendor_ids(self) -> set[str]:
        bare = {VENDOR_SUFFIX.sub("", name) for name in self.names}
        return (self.names | bare | {f"<{name}>" for name in self.names}) - {""}

    @property
    def numbers(self) -> list[str]:
        """Each word with a digit, also joined to the word before it, as in "order AB 1234"."""
        pairs = pairwise(["", *WORD.findall(self.text)])
        found = [(before, word) for before, word in pairs if any(map(str.isdigit, word))]
        return [each for before, word in found[:MOST_OF_A_KIND] for each in (word, before + word)]


def read(typed: str) -> Clues:
    typed = storable(typed, LONGEST)
    clues = Clues(_visible(typed))
    if not clues.text:
        return clues
    clues.names = {typed, typed.strip()}  # a value may really hold what is cleaned away
    if "@" in typed and len(typed.split()) == 1:
        clues.addresses.add(typed.strip().lower())
    url = URL.search(clues.text)
    if url:
        clues.names.add(url[0])  # a browser's token is a URL
    for text in _read_url(url[1], url[2] or "", clues) if url else [clues.text]:
        _read_text(text, clues)
    _read_addresses(unquote(clues.text) if URI.search(clues.text) else clues.text, clues)
    clues.ids |= {UUID(id) for id in OUR_ID.findall(clues.text)[:MOST_OF_A_KIND]}
    clues.names -= {""}
    return clues


def _visible(text: str) -> str:
    """Remove the direction marks and zero-width characters that copying and pasting adds."""
    plain = " ".join(unicodedata.normalize("NFKC", text).split())
    shown = "".join(letter for letter in plain if unicodedata.category(letter)[0] != "C")
    return shown.strip()[:LONGEST]


def _read_url(path: str, query: str, clues: Clues) -> list[str]:
    """Add what the URL names to `clues`. Returns the parts to be searched as plain text."""
    given = parse_qs(query)
    if page := USER_PAGE.search(path):
        clues.people.add(int(page[1]))
    elif page := SIGNED_PAGE.search(path):
        with suppress(BadSignature):
            _read_link(page[1], page[2], clues)
    elif "/admin/" not in path:  # a shop's or a vendor's page ends in the id
        return [_visible(unquote(path.rstrip("/.").rpartition("/")[2]))]
    return [_visible(text) for text in given.get("q", [])[:1]]


def _read_link(page: str, token: str, clues: Clues) -> None:
    if page == "preferences":
        clues.people.add(links.read_preferences_token(token)[0])
    else:
        clues.ids.add(links.read_unsubscription(token).delivery_id)


def _read_text(text: str, clues: Clues) -> None:
    values = [text, *NUMBERED.findall(text)[:MOST_OF_A_KIND]]
    if labelled := LABELLED.fullmatch(text):
        values.append(labelled[1])
    for value in {text, *(value.strip(PUNCTUATION) for value in values)}:
        _add_name(value, clues)
    _read_addresses(text, clues)


def _read_addresses(text: str, clues: Clues) -> None:
    for found in EMAIL.findall(text)[:MOST_OF_A_KIND]:
        written = _visible(found).replace(" ", "").replace("\u2019", "'")
        for email in {written, written.lstrip(PUNCTUATION)}:
            clues.addresses |= spellings(email.lower())
            _add_name(email, clues)  # it may be a user id too
    for phone in PHONE.findall(text)[:MOST_OF_A_KIND]:
        clues.addresses |= phone_readings(phone.strip())


def _add_name(name: str, clues: Clues) -> None:
    """Ids are indexed as they were written, so the usual ways to write one are tried."""
    as_twilio = name[:2].upper() + name[2:].lower()
    clues.names |= {name, name.lower(), name.upper(), name.capitalize(), as_twilio}
