"""The pages' text. Plain dictionaries, so that installing needs no compile step."""

from collections.abc import Mapping

from notifyhub.channels import CHANNELS

Words = Mapping[str, str]

ENGLISH = {
    "language": "en",
    "language_name": "English",
    "languages": "Language",
    # Unsubscribing
    "confirm": "Unsubscribe?",
    "confirm_intro": "Confirm, and we will stop sending you these messages:",
    "unsubscribe": "Unsubscribe",
    "unsubscribed": "You are unsubscribed",
    "unsubscribed_intro": "We will no longer send you these messages:",
    "all_marketing": "All marketing",
    "essential_remain": "Essential messages, such as sign-in codes, still reach you.",
    "cannot_unsubscribe": "These messages are always on",
    "manage": "See all your notification settings",
    "only_from": "Only those from {tenant}.",
    "unsubscribe_there": "Stop them from {tenant}",
    "unsubscribe_everywhere": "Stop them from everyone",
    # Preferences
    "title": "Notification settings",
    "intro": "Choose what you hear about, how and when.",
    "only_for": "These settings are only for messages from {tenant}.",
    "general": "Change your settings for all messages",
    "tenants": "Separate settings",
    "tenants_hint": "Messages from these also follow what you chose on their own pages.",
    "updates": "Updates",
    "marketing": "Marketing",
    "off": "Off",
    "unsubscribe_all": "Unsubscribe from all marketing",
    "unsubscribe_all_hint": "On every channel, and for topics that are added later.",
    "resubscribe_hint": "To choose topics again, clear this box and save.",
    "blocked": "You unsubscribed earlier. You can undo that here.",
    "lift_email": "Allow marketing by email again",
    "lift": "Allow marketing by {channel} again",
    "essential": "Essential",
    "essential_hint": "These reach you even in quiet hours or during a pause.",
    "always_on": "Always on",
    "only_if_chosen": "Only if you choose it:",
    "quiet_hours": "Quiet hours",
    "quiet": "Use quiet hours every day",
    "quiet_hint": "Messages that are not urgent wait, or arrive without a sound.",
    "quiet_start": "From",
    "quiet_end": "Until",
    "timezone": "Time zone",
    "pause": "Take a break",
    "pause_hint": "All but essential messages wait until the pause ends.",
    "not_paused": "No pause",
    "paused_until": "Paused until {date}, {time}",
    "resume": "Resume now",
    "pause_day": "Pause for a day",
    "pause_week": "Pause for a week",
    "pause_month": "Pause for 30 days",
    "save": "Save changes",
    "saved": "Your changes are saved.",
    "unsaved": "Your changes are not saved yet.",
    "overtaken": (
        "You turned something off after opening this page, so we left it off. "
        "Your other changes are saved."
    ),
    # What overrides a choice
    "cause_unsubscribed": "off, because you unsubscribed from all marketing.",
    "cause_off_everywhere": "off, because you turned it off in your settings for all messages.",
    "cause_no_device": "not sent, because you have no device set up for it.",
    "cause_no_destination": "not sent, because you have not connected anywhere to send it.",
    "cause_no_email": "not sent, because we have no email address for you.",
    "cause_no_phone": "not sent, because we have no phone number for you.",
    "cause_unverified": "not sent until you confirm your email address.",
    "cause_stop": "not sent, because you replied STOP. To get texts again, reply START.",
    "cause_stop_whatsapp": "not sent, because you stopped it. To undo that, reply START there.",
    "cause_address_unsubscribed": "not sent, because you unsubscribed earlier.",
    "cause_complaint": "not sent, because a message was reported as spam. Contact us to undo that.",
    "cause_undeliverable": "not sent, because earlier messages did not arrive. Please contact us.",
    "cause_suppressed": "not sent, because we have stopped writing there. Please contact us.",
    # Problems
    "out_of_date": "The page was out of date, so nothing was saved. Please choose again.",
    "not_saved": "Nothing is saved yet",
    "bad_quiet_start": "Enter a start time, such as 22:00.",
    "bad_quiet_end": "Enter an end time, such as 08:00.",
    "same_times": "Quiet hours must start and end at different times.",
    "bad_timezone": "Choose a time zone from the list.",
    "bad_pause": "Choose one of the pauses listed.",
    "bad_link": "This link does not work",
    "bad_link_advice": (
        "It may have been cut short or altered. Nothing has changed. "
        "Open it straight from the message, or copy the whole address."
    ),
    "too_many": "Too many requests",
    "too_many_advice": "Nothing has changed. Please try again in a minute.",
    "gone": "These settings no longer exist",
    "gone_advice": "The account that this link belonged to has been deleted.",
}

SPANISH = {
    "language": "es",
    "language_name": "Español",
    "languages": "Idioma",
    # Unsubscribing
    "confirm": "¿Quieres darte de baja?",
    "confirm_intro": "Si lo confirmas, dejaremos de enviarte estos mensajes:",
    "unsubscribe": "Darme de baja",
    "unsubscribed": "Te has dado de baja",
    "unsubscribed_intro": "Ya no te enviaremos estos mensajes:",
    "all_marketing": "Toda la publicidad",
    "essential_remain": "Seguirás recibiendo los mensajes esenciales, como los códigos de acceso.",
    "cannot_unsubscribe": "Estos mensajes están siempre activos",
    "manage": "Ver todas tus preferencias de notificación",
    "only_from": "Solo los de {tenant}.",
    "unsubscribe_there": "No recibirlos de {tenant}",
    "unsubscribe_everywhere": "No recibirlos de nadie",
    # Preferences
    "title": "Preferencias de notificación",
    "intro": "Elige qué quieres recibir, cómo y cuándo.",
    "only_for": "Estas preferencias son solo para los mensajes de {tenant}.",
    "general": "Cambiar tus preferencias para todos los mensajes",
    "tenants": "Preferencias aparte",
    "tenants_hint": "Sus mensajes también siguen lo que elegiste en sus propias páginas.",
    "updates": "Avisos",
    "marketing": "Publicidad",
    "off": "Desactivado",
    "unsubscribe_all": "Darme de baja de toda la publicidad",
    "unsubscribe_all_hint": "En todos los canales, y también en los temas que se añadan.",
    "resubscribe_hint": "Para volver a elegir temas, desmarca esta casilla y guarda.",
    "blocked": "Te diste de baja antes. Puedes deshacerlo aquí.",
    "lift_email": "Volver a permitir publicidad por correo",
    "lift": "Volver a permitir publicidad por {channel}",
    "essential": "Esenciales",
    "essential_hint": "Te llegan incluso en las horas de silencio o durante una pausa.",
    "always_on": "Siempre activo",
    "only_if_chosen": "Solo si lo eliges:",
    "quiet_hours": "Horas de silencio",
    "quiet": "Usar horas de silencio cada día",
    "quiet_hint": "Los mensajes que no son urgentes esperan o llegan sin sonido.",
    "quiet_start": "Desde",
    "quiet_end": "Hasta",
    "timezone": "Zona horaria",
    "pause": "Tómate un descanso",
    "pause_hint": "Todos los mensajes, salvo los esenciales, esperan a que termine la pausa.",
    "not_paused": "Sin pausa",
    "paused_until": "En pausa hasta el {date}, {time}",
    "resume": "Reanudar ahora",
    "pause_day": "Pausar un día",
    "pause_week": "Pausar una semana",
    "pause_month": "Pausar 30 días",
    "save": "Guardar cambios",
    "saved": "Hemos guardado tus cambios.",
    "unsaved": "Tus cambios aún no están guardados.",
    "overtaken": (
        "Desactivaste algo después de abrir esta página, así que sigue desactivado. "
        "Hemos guardado los demás cambios."
    ),
    # What overrides a choice
    "cause_unsubscribed": "desactivado, porque te diste de baja de toda la publicidad.",
    "cause_off_everywhere": "desactivado, porque lo desactivaste para todos los mensajes.",
    "cause_no_device": "no se envía, porque no tienes ningún dispositivo configurado.",
    "cause_no_destination": "no se envía, porque no has conectado ningún destino.",
    "cause_no_email": "no se envía, porque no tenemos tu dirección de correo.",
    "cause_no_phone": "no se envía, porque no tenemos tu número de teléfono.",
    "cause_unverified": "no se envía hasta que confirmes tu dirección de correo.",
    "cause_stop": "no se envía, porque respondiste STOP. Para reactivarlo, responde START.",
    "cause_stop_whatsapp": "no se envía, porque lo detuviste. Para activarlo, responde START allí.",
    "cause_address_unsubscribed": "no se envía, porque te diste de baja antes.",
    "cause_complaint": "no se envía, porque un mensaje se marcó como spam. Contacta con nosotros.",
    "cause_undeliverable": "no se envía, porque otros mensajes no llegaron. Contacta con nosotros.",
    "cause_suppressed": "no se envía, porque hemos dejado de escribir ahí. Contacta con nosotros.",
    # Problems
    "out_of_date": "La página estaba desactualizada y no se ha guardado nada. Vuelve a elegir.",
    "not_saved": "Aún no se ha guardado nada",
    "bad_quiet_start": "Indica una hora de inicio, por ejemplo 22:00.",
    "bad_quiet_end": "Indica una hora de fin, por ejemplo 08:00.",
    "same_times": "Las horas de silencio deben empezar y terminar a horas distintas.",
    "bad_timezone": "Elige una zona horaria de la lista.",
    "bad_pause": "Elige una de las pausas de la lista.",
    "bad_link": "Este enlace no funciona",
    "bad_link_advice": (
        "Puede que esté incompleto o alterado. No se ha cambiado nada. "
        "Ábrelo directamente desde el mensaje o copia la dirección entera."
    ),
    "too_many": "Demasiadas solicitudes",
    "too_many_advice": "No se ha cambiado nada. Vuelve a intentarlo en un minuto.",
    "gone": "Estas preferencias ya no existen",
    "gone_advice": "La cuenta a la que pertenecía este enlace se ha eliminado.",
}

LANGUAGES: Mapping[str, Words] = {words["language"]: words for words in (ENGLISH, SPANISH)}


def channel_label(words: Words, name: str) -> str:
    channel = CHANNELS[name]
    return channel.public_labels.get(words["language"], channel.label)


def cause_text(words: Words, cause: str, channel: str) -> str:
    return words.get(f"cause_{cause}_{channel}") or words[f"cause_{cause}"]


def lift_label(words: Words, name: str) -> str:
    """A channel whose label reads badly inside a sentence has a whole sentence of its own."""
    return words.get(f"lift_{name}") or words["lift"].format(channel=channel_label(words, name))
