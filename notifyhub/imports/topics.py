"""What a header says about consent. The patterns are for text from `words_of`."""

import re
from enum import Enum, auto
from functools import lru_cache

from notifyhub.imports.wording import words_of
from preferences.models import Channel


class Topic(Enum):
    REFUSAL = auto()  # "Unsubscribed at": a yes, a date or a reason means that the person left
    AGREEMENT = auto()  # "Accepts Email Marketing": a no means it
    STATUS = auto()  # of a subscriber, or just as well of an account or an order
    VAGUE = auto()  # "GDPR", "Opt in/out"
    OTHER_MATTER = auto()  # "Accepts WhatsApp Marketing", "Unsubscribe URL"
    NONE = auto()


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b".replace("_", " ?"))


_CHANNELS = {
    Channel.EMAIL: _any_word(r"e?mails? e?mailable emailing correos? courriels? newsletters?"),
    Channel.SMS: _any_word("sms mms texts? texting phone mobile"),
    Channel.PUSH: _any_word("push"),
}
_REFUSAL = _any_word(
    r"""un_sub\w* opt(?:ed)?_outs? (?:black|block|deny)_list\w* suppress\w* dnc robinson
    (?:do_not|don_t|never)_(?:allow_)?(?:bulk_)?(?:e?mail|contact|text|sms|send|market|solicit)\w*
    (?:do_not|don_t)_\w+_or_(?:e?mail|text) (?:refus|declin)e[sd]?_(?:marketing|newsletter|emails?)
    no_(?:desea|quiere|acepta)_(?:recibir_)?(?:publicidad|comunicaciones|correos?|emails?)
    (?:no|non|not)_(?:e?mails?|marketing|newsletters?|subscribed|sms|contact)
    (?:e?mails?|marketing|newsletter|sms)_(?:disabled|blocked|stop)
    (?:consent|permission)_(?:withdrawn|revoked) (?:withdrawn|revoked)_consent
    clean_(?:time|date) ^cleaned(?:_at)?$ hard_bounce\w* complained as_spam spam_(?:compl|rep)\w*
    ^(?:is_|has_)?(?:email_)?bounced(?:_(?:at|on|date|reason))?$ invalid_email quarantined
    ^(?:fecha_|dad[oa]_|motivo_)?(?:de_)?baja baja$(?<!planta\sbaja) desuscri\w* no_contactar
    no_enviar desabonn\w* desinscri\w* ne_pas_contacter abgemeldet \w*abmeld\w* abbestellt
    ausgetragen \w*werbesperre werbewiderspruch keine_werbung kein_newsletter disiscri\w*
    descadastr\w* afgemeld uitgeschreven wypisan\w* avregistrerad avprenumer\w* a[fv]meldt
    отпис\w* 配信停止 已?退订 수신_거부"""
)
_AGREEMENT = _any_word(
    r"""marketing marketable newsletters? subscribed? opt(?:ed)?_in e?mailable contactable
    mailing(?:_list)? promo(?:s|tions?|tional)? suscri(?:t[oa]|pcion) boletin publicidad
    comunicaciones abonnee? infolettre werbung \w*einwilligung abonniert iscritt[oa] inscrit[oae]?
    nieuwsbrief nyhetsbrev nyhedsbrev рассылка メルマガ"""
)
# Beside the name of a channel, these are as good as the words above.
_PERMISSION = _any_word(
    r"""consents? consented permissions? accepts? allows? allowed can ok receives? wants? send
    enabled subscriber subscription status state consentimiento consentement consenso consentimento
    acepta accepte aceita accetta"""
)
_FILLER = _any_word(
    """is has to for of from by via the our me all global current customer contact person buyer user
    member bulk hs c and or communications? messages? offers updates news preference flag y n yes no
    sign_ups? signed_up join would do you like a al de la le el en por per recibir comerciales
    anmeldung erlaubt erhalten"""
)
_STATUS = re.compile(
    r"(?:(?:subscriber|subscription|member|contact|list|customer|account|user) )?"
    r"(?:status|state|estado|estatus|statut|etat|stato|situacao|статус)|subscriber type|reason"
)
_VAGUE = _any_word(
    r"""consent\w* consenso permissions? gdpr rgpd dsgvo lopd opt bounce[ds]? ^subscri(?:ber|ption)$
    ^(?:is_)?(?:active|inactive|enabled|disabled|blocked|deleted|removed|archived|activo)$
    ^(?:deleted|removed|cancell?ed)_(?:at|on|date)$ ^notifications?$ preferences?
    ^(?:spam|complaints?|stop|left|excluded|withdrawn)$"""
)
_OTHER_MATTER = _any_word(
    r"""whats_app fax calls? postal post direct_mail cookies? terms tracking analytics profiling
    transactional soft url link token hash"""
)
_DETAIL = _any_word(
    """double code id ip title rate score count number source method level opened opens clicked
    clicks delivered sent replied"""
)


@lru_cache(maxsize=1024)
def topic_of(header: str) -> Topic:
    words = words_of(header)
    channel = channel_of(header)
    if _OTHER_MATTER.search(words) and not (channel and re.search(r"\b(?:and|or)\b", words)):
        return Topic.OTHER_MATTER
    if _DETAIL.search(words) or header.lower().startswith("no."):
        return Topic.NONE
    if _REFUSAL.search(words):
        rest = _REFUSAL.sub("", words)
        is_two_sided = re.search(r"\b(?:not|never|opt(?:ed)? ?in|subscribed?)\b", rest)
        return Topic.VAGUE if is_two_sided else Topic.REFUSAL
    agrees = _AGREEMENT.search(words) or (channel and _PERMISSION.search(words))
    rest = words
    for known in (_AGREEMENT, _PERMISSION, *_CHANNELS.values(), _FILLER):
        rest = known.sub("", rest)
    if agrees and not rest.strip():
        return Topic.AGREEMENT
    if _STATUS.fullmatch(words):
        return Topic.STATUS
    is_channel = channel and len(words.split()) == 1
    return Topic.VAGUE if agrees or is_channel or _VAGUE.search(words) else Topic.NONE


def channel_of(text: str) -> str:
    """The one channel that it names, if it names just one."""
    named = [channel for channel, pattern in _CHANNELS.items() if pattern.search(words_of(text))]
    return named[0].value if len(named) == 1 else ""


def suggests_leavers(file_name: str) -> bool:
    words = words_of(file_name)
    return bool(_REFUSAL.search(words) or re.search(r"\b(?:cleaned|bounces?|bajas|spam)\b", words))
