import base64
from datetime import timedelta

import pytest
import time_machine
from django.db import connection, transaction
from django.utils import timezone

from notifyhub.campaigns.lists import add_to_list
from notifyhub.campaigns.locations import LocationReport, record_locations
from notifyhub.delivery.chunks import leases
from notifyhub.delivery.log.retrieval import retrieve
from notifyhub.delivery.models import Delivery, Notification
from notifyhub.privacy.erasure import sweep
from preferences.consent import Origin
from preferences.models import Recipient
from preferences.suppressions import suppress, suppression
from tests.support.hub import everywhere

# Every planted value holds "quokka", but for those that must be digits.
EMAIL, FORMER_EMAIL = "Quokka@example.com", "quokka.former@example.com"
PHONE, TOKEN = "+12025550177", "feedface" * 8
TRACES = ("quokka", PHONE[1:], TOKEN)

IN_EACH_STORE = pytest.mark.parametrize("store", ["queue", "log", "legacy"])
# How a row of each table names its notification, in the order in which they can be moved.
OWNERS = {
    "event": "(SELECT notification_id FROM queue_delivery WHERE id = delivery_id)",
    "delivery": "notification_id",
    "notification": "id",
}


def move_to(store, hub):
    """Put the settled messages in the log, or in the tables of version 0.1.0."""
    if store != "queue":
        Delivery.objects.filter(status="sent").update(check_at=None)  # no look-up is awaited
        hub.archive()
    if store == "legacy":
        _move_to_legacy({*Notification.history.all()} - {*Notification.objects.all()})


@transaction.atomic
def _move_to_legacy(notifications):
    ids = list(retrieve([notification.id for notification in notifications]))
    with connection.cursor() as cursor:
        for name, owner in OWNERS.items():
            cursor.execute(
                f"WITH moved AS (DELETE FROM queue_{name} WHERE {owner} = ANY(%s) RETURNING *)"
                f" INSERT INTO legacy_{name} SELECT old.* FROM moved,"
                f" jsonb_populate_record(NULL::legacy_{name}, to_jsonb(moved)) AS old",
                [ids],
            )
        # Retention knows that those tables have not changed since this migration.
        cursor.execute(
            "UPDATE django_migrations SET applied = %s WHERE (app, name) = (%s, %s)",
            [timezone.now(), "delivery", "0002_queue"],
        )


def traces():
    """The columns, of any table, that hold a planted value. A table includes its partitions."""
    found = set()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT table_name, column_name, data_type FROM information_schema.columns"
            " JOIN pg_class ON relname = table_name AND relkind <> 'v' AND NOT relispartition"
            " WHERE table_schema = 'public'"
            " AND data_type ~ 'char|text|json|bytea|ARRAY'"
        )
        for table, column, kind in cursor.fetchall():
            text = f"encode(\"{column}\", 'escape')" if kind == "bytea" else f'"{column}"::text'
            cursor.execute(f'SELECT FROM "{table}" WHERE {text} ~* %s', ["|".join(TRACES)])
            if cursor.rowcount:
                found.add(f"{table}.{column}")
    return found


class WorkerLost(BaseException):
    pass


def leave_in_flight(desk, monkeypatch, **campaign):
    """Launch a campaign whose worker is lost once it has committed that its requests start."""
    start = leases.start

    def start_and_die(*arguments):
        start(*arguments)
        raise WorkerLost

    desk.launch(**campaign)
    with monkeypatch.context() as patched:
        patched.setattr(leases, "start", start_and_die)
        with pytest.raises(WorkerLost):
            desk.work()


def erase(hub, user):
    assert hub.api("DELETE", f"/users/{user['id']}").status_code == 204


def sweep_after(**wait):
    with time_machine.travel(timezone.now() + timedelta(**wait)):
        assert not sweep()


@pytest.fixture
def person(hub):
    return hub.user(
        "quokka-id",
        name="Quokka Name",
        email=EMAIL,
        phone=PHONE,
        attributes={"pet": "quokka attribute"},
        devices=[{"platform": "apns", "token": TOKEN}],
    )


@pytest.fixture
def history(hub, person):
    """Something of the person's in every place that can hold it."""
    hub.catalog(
        code=everywhere("security", channels=["sms"], sensitive=["text"]),
        like=everywhere("orders", channels=["push"], digest={"window": "1s"}),
    )
    data = {"text": "quokka data"}
    hub.user(person["id"], email=FORMER_EMAIL, phone=PHONE, devices=[])
    refusal = {"field": "personalizations.0.to", "message": f"No {FORMER_EMAIL}"}
    hub.sandbox.fail("sendgrid", status=400, body={"errors": [refusal]})
    hub.send("order", person, "email", data=data)
    hub.user(person["id"], email=EMAIL, phone=PHONE, devices=[])

    content = base64.b64encode(b"quokka file").decode()
    file = {"filename": "quokka.txt", "content_type": "text/plain", "content": content}
    keys = {"idempotency_key": "quokka-key", "collapse_key": "quokka-collapse"}
    hub.post("order", person, data=data, attachments=[file], **keys)
    hub.post("offer", person, "email", data=data)
    hub.post("order", person, "email", data=data, to={"email": "quokka.work@example.com"})
    hub.post("order", None, "email", data=data, to={"email": EMAIL})
    hub.post("code", person, data={"text": "quokka secret"})
    hub.send("like", person, data=data)
    with time_machine.travel(timezone.now() + timedelta(seconds=5)):
        hub.drain()
    hub.post("order", person, "sms", data=data, send_at=timezone.now() + timedelta(days=1))

    choices = {"offers": {"email": False, "sms": True}}
    hub.api("PATCH", f"/users/{person['id']}/preferences", {"categories": choices})
    entry = suppression("email", FORMER_EMAIL, reason="Quokka rang us")
    suppress([entry], Origin("staff:quokka", "admin"))
    recipient = Recipient.objects.get(external_id=person["id"])
    recipient.consent_changes.update(actor="staff:quokka")
    add_to_list("regulars", [recipient.pk])
    home = {"kind": "home", "lat": 40.4, "lon": -3.7, "at": timezone.now()}
    record_locations([LocationReport(recipient_id=recipient.pk, **home)])
    return recipient
