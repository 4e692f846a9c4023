"""Text from users, producers, vendors and other staff stays text on support's and ops' pages."""

import html
from urllib.parse import quote

from django.utils import timezone

from notifyhub.console.models import AuditEntry
from notifyhub.delivery.models import Delivery, Event, Notification
from notifyhub.delivery.operations import pauses
from notifyhub.monitoring.models import Alert
from notifyhub.producers.models import Producer
from notifyhub.providers.models import ProviderState
from preferences.models import Category, Recipient, Suppression
from tests.campaigns.desk import Desk
from tests.monitoring.conftest import sum_up_all
from tests.support.hub import everywhere

MARKUP = "\"'><img src=x>{{7}}"


def test_it_is_shown_as_written_and_is_never_markup(hub, staff):
    desk = Desk(hub)
    desk.people(1)
    desk.launch(name=MARKUP)
    desk.work()
    hub.catalog(once=everywhere("orders", retry={"attempts": 1}))
    device = {"platform": "apns", "token": "ab" * 32, "app_version": MARKUP}
    hub.user(quote(MARKUP, safe=""), name=MARKUP, attributes={MARKUP: MARKUP}, devices=[device])
    person = Recipient.objects.get(external_id=MARKUP)
    hub.api("POST", "/suppressions", {"channel": "sms", "address": person.phone, "reason": MARKUP})
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    hub.send("once", {"id": MARKUP}, data={"text": MARKUP}, idempotency_key=MARKUP)
    now = timezone.now()
    Event.objects.filter(kind="attempt").update(code=MARKUP, detail=MARKUP, message_id=MARKUP)
    Producer.objects.update(name=MARKUP)
    Category.objects.update(name=MARKUP)
    hub.catalog({"categories": {"orders": {"name": MARKUP, "kind": "transactional"}}})
    ProviderState.objects.update(opened_at=now, last_error=MARKUP)
    alert = {"kind": "breaker_open", "subject": MARKUP, "detail": MARKUP}
    Alert.objects.create(**alert, started_at=now, seen_at=now)
    pause = pauses.pause("producer", MARKUP, MARKUP, MARKUP)
    entry = dict.fromkeys(("actor", "action", "object_id", "detail"), MARKUP)
    AuditEntry.objects.create(model="delivery.Notification", **entry)
    sum_up_all()
    notification, letter = Notification.objects.latest("id"), Delivery.objects.get(status="dead")
    suppression = Suppression.objects.get()

    notifications, people = "/admin/delivery/notification/", "/admin/preferences/recipient/"
    letters, suppressions = "/admin/delivery/delivery/", "/admin/preferences/suppression/"
    urls = [
        *("/admin/", notifications, people, letters, suppressions, "/admin/console/auditentry/"),
        *(f"{notifications}search/?q={quote(MARKUP)}{more}" for more in ("", "nothing")),
        *(f"{people}{person.pk}/{page}/" for page in ("change", "preferences", "export", "erase")),
        *(f"{letters}?{name}={quote(MARKUP)}" for name in ("q", "producer")),
        *(f"/admin/delivery/pause/{page}" for page in ("", "add/", f"{pause.pk}/resume/")),
        f"{notifications}{notification.pk}/change/",
        f"{letters}{letter.pk}/change/",
        f"{suppressions}{suppression.pk}/change/",
    ]
    answers = [staff.get(url, follow=True) for url in urls]
    answers += [
        staff.act(suppressions, "lift", suppression.pk, confirmed=""),
        staff.post(f"{people}{person.pk}/preferences/", {"orders.sms": "on", MARKUP: MARKUP}),
        staff.post(f"{people}{person.pk}/erase/", {"confirmed": "yes", "user_id": f"{MARKUP}!"}),
        staff.post(f"/admin/delivery/pause/{pause.pk}/resume/", {"confirmed": "1"}, follow=True),
    ]

    for answer in answers:
        assert MARKUP in html.unescape(answer.text), answer.request
        assert "<img src=x" not in answer.text, answer.request
