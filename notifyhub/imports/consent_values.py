"""What a value says about consent, in the words of other products and languages."""

import re
from enum import Enum, auto
from functools import lru_cache

from notifyhub.imports.normalise import phrases, plain


class Answer(Enum):
    NONE = auto()
    YES = auto()
    NO = auto()
    DATE = auto()
    LEFT = auto()  # an opt-out in any column
    UNMAILABLE = auto()  # an opt-out only as a status: "cleaned" and "baja" have other meanings
    INACTIVE = auto()  # an opt-out only as a subscriber's status, not an order's or a plan's
    SUBSCRIBED = auto()
    ACTIVE = auto()
    UNKNOWN = auto()


GONE = frozenset({Answer.LEFT, Answer.UNMAILABLE, Answer.INACTIVE})
_PHRASES = {
    Answer.NONE: """-, --, \u2013, \u2014, null, nil, nan, nat, na, n/a, (no value), (blank),
        (empty), [], {}, unknown, undefined, invalid date""",
    # Excel writes TRUE and FALSE in its own language.
    Answer.YES: """yes, y, true, t, 1, 1.0, 1.00, on, x, ✓, ✔, ✅, ☑, checked, ok, sí, s, sim,
        oui, ja, j, tak, ano, da, igen, evet, kyllä, да, так, はい, 是, 예, نعم, כן, wahr, vrai,
        verdadero, verdadeiro, vero, waar, prawda, sant, sand, истина, yes please""",
    Answer.NO: """no, n, false, f, 0, 0.0, 0.00, off, ✗, ✘, ❌, ☐, unchecked, none, never, non,
        não, nein, nee, nej, nei, nie, ne, nem, nu, hay\u0131r, ei, нет, ні, いいえ, 否, 아니요,
        لا, לא, falsch, faux, falso, onwaar, fałsz, falskt, falsk, usann, ложь, no thanks,
        no thank you, no gracias, non merci, nein danke, no grazie, nee bedankt""",
    Answer.LEFT: """unsubscribed, unsubscribe, unsub, unsubbed, un-subscribed, opted out, opt out,
        optout, optedout, blocklisted, blacklisted, do not contact, do not email, do not e-mail,
        do not mail, do not market, donotcontact, donotemail, no marketing, no newsletter,
        not subscribed, non-subscribed, nonsubscribed, notsubscribed, never subscribed,
        not opted in, non-marketing contact, spam complaint, marked as spam, hard bounce,
        hard bounced, dado de baja, dada de baja, desuscrito, desuscrita, no suscrito, no contactar,
        désabonné, désabonnée, désinscrit, désinscrite, non abonné, ne pas contacter, abgemeldet,
        ausgetragen, abbestellt, nicht abonniert, disiscritto, disiscritta, non iscritto,
        descadastrado, descadastrada, não inscrito, afgemeld, uitgeschreven, wypisany,
        avregistrerad, avprenumererad, afmeldt, avmeldt, отписан, отписался, 配信停止, 退订, 已退订,
        수신거부""",
    Answer.UNMAILABLE: """cleaned, bounced, bounce, undeliverable, complained, complaint, spam,
        spam report, spamreport, abuse, junk, suppressed, user suppressed, blocklist, blacklist,
        dnc, no consent, no permission, no permission set, no permissions set, temporary hold,
        do not allow, not allowed, do not send, non-marketable, consent withdrawn, not given,
        baja, de baja, rebotado""",
    Answer.INACTIVE: """cancelled, canceled, inactive, disabled, deactivated, deleted, removed,
        archived, redacted, blocked, held, paused, invalid, stop, stopped, out, pending,
        unconfirmed, not confirmed, unactivated, awaiting confirmation, pending confirmation,
        confirmation pending, not set, transactional, declined, denied, refused, rejected, revoked,
        withdrawn, not activated, inactivo, inactiva, cancelado, cancelada, inactif, inaktiv,
        gesperrt, inativo, inattivo, cancellato, inactief""",
    Answer.SUBSCRIBED: """subscribed, subscribe, opted in, opt in, optin, not unsubscribed,
        not opted out, not blocklisted, not blacklisted, not suppressed, allow, allowed,
        marketing contact, suscrito, suscrita, abonné, abonnée, inscrit, inscrite, angemeldet,
        abonniert, iscritto, iscritta, inscrito, inscrita, aangemeld, ingeschreven""",
    Answer.ACTIVE: """active, enabled, confirmed, subscriber, in, cold, valid, verified, express,
        explicit, implied, implicit, granted, given, accepted, permitted, consented,
        consent given, agreed, send, single opt in, confirmed opt in, double opt in, activo,
        activa, alta, actif, aktiv, ativo, attivo, actief""",
}
_ANSWERS = {phrase: answer for answer, text in _PHRASES.items() for phrase in phrases(text)}
_DATE = re.compile(
    r"\d{1,4}[/.-]\d\d?[/.-]\d{1,4}|\d{10}|.*[^\W\d].*\b(19|20)\d\d\b.*|\d\d?-\w+-\d"
)
# What databases and spreadsheets write for "no date": their first or last day, or an empty mask.
_NO_DATE = re.compile(
    r"0{2,4}[/.-]00[/.-]00|(?:0001|1753|1899|1900|9999)[/.-]\d|1970-01-01|1969-12-31|0?1.0?1.1970|"
    r"\d\d?[/.-]\d\d?[/.-](?:0001|1753|1899|1900|1969|9999)|/ +/$|\\N$"
)
_MENTION = re.compile(
    r"unsubscri|\bopt(?:ed|s)? ?outs?\b|\b(?:do not|don t|dont) (?:contact|e ?mail|mail|market)|"
    r"b(?:lack|lock)list|desuscri|de baja|abgemeldet|desabonn|desinscri|disiscri|descadastr|"
    r"no more e ?mails|(?:from|off) (?:\w+ )?(?:mailing list|newsletter)$|"
    r"^(?:bounced|complained|suppressed|suppression list|spam ?report|dnc)$"
)


@lru_cache(maxsize=4096)
def answer_in(text: str) -> Answer:
    if not text or _NO_DATE.match(text):
        return Answer.NONE
    if answer := _ANSWERS.get(plain(text)):
        return answer
    # "Unsubscribed (by admin)", "No, thanks"
    opening = _ANSWERS.get(plain(re.split(r"[,(:]| - | on | by ", text)[0]))
    return opening or (Answer.DATE if _DATE.match(text[:60]) else Answer.UNKNOWN)


def mentions_leaving(item: str) -> bool:
    """Whether an item from `plain` mentions opting out. Unsubscribe links do not count."""
    is_link = item.startswith("http")
    return _ANSWERS.get(item) is Answer.LEFT or (not is_link and bool(_MENTION.search(item)))
