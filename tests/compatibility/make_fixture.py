"""Writes database.sql and database.json afresh:

    python -m pytest tests/compatibility/make_fixture.py

Run it only before a first release. After one, the fixture stands for its users' databases, and a
test that fails on it calls for a migration.
"""

import json
import re
from datetime import timedelta
from ipaddress import ip_network

from django.utils import timezone

from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import leases
from notifyhub.delivery.statuses import Status
from notifyhub.warehouse import totals
from tests.campaigns.desk import Desk
from tests.compatibility.saved import DUMP, FACTS, SECRET_KEY, row_counts, through_the_api
from tests.support.dumps import database_url, postgres_tool
from tests.support.hub import everywhere

# Comments, and what only the newest psql or server understands.
NOISE = re.compile(r"^(--.*|\\(un)?restrict .*|SET transaction_timeout.*)?\n", re.M)


def test_make_fixture(hub, settings):
    settings.SECRET_KEY = SECRET_KEY
    hub.providers("apns", "smtp", "twilio")
    desk = Desk(hub)
    hub.catalog(
        {"caps": [{"kind": "marketing", "limit": 5, "per": "24h"}]},
        code=everywhere("security", channels=["sms"], sensitive=["text"]),
        fragile=everywhere("orders", channels=["push"], retry={"attempts": 1}),
        note=everywhere("orders", channels=["in_app"]),
        like=everywhere("orders", channels=["push"], digest={"window": "10m"}),
    )
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    webhook = {"url": "http://127.0.0.1:9/notifyhub", "events": ["delivery.sent"]}
    assert hub.api("POST", "/webhooks", webhook).status_code == 201
    user = hub.user("kim", preferences={"categories": {"offers": {"email": False}}})

    _finished_work(hub, user)
    assert hub.api("DELETE", f"/users/{hub.user('gone')['id']}").status_code == 204
    totals.catch_up()
    _waiting_work(hub, desk, user)

    assert set(Delivery.objects.values_list("status", flat=True)) == set(Status.values)
    facts = {"made_at": timezone.now().isoformat(), "key": hub.key, "rows": row_counts()}
    FACTS.write_text(json.dumps(facts | {"api": through_the_api(hub)}, indent=1) + "\n")
    dump = postgres_tool("pg_dump", "--no-owner", "--no-privileges", database_url(), text=True)
    DUMP.write_text(NOISE.sub("", dump))


def _finished_work(hub, user):
    confirmed = hub.post("order", user, "sms", data={"text": "delivered"})
    hub.drain()
    hub.receipts(until=lambda: hub.standing(confirmed) == [("delivered", None)])
    hub.send("order", user, "push", data={"text": "sent"})
    hub.send("note", user, data={"text": "in the inbox"})
    hub.send("offer", user, "email", data={"text": "skipped"})
    hub.send("order", None, "email", to={"email": "bounce@example.com"}, data={"text": "failed"})
    hub.sandbox.fail("apns", status=503)
    hub.send("fragile", user, data={"text": "dead"})


def _waiting_work(hub, desk, user):
    hub.sandbox.fail("smtp", mode="drop")
    hub.send("order", user, "email", data={"text": "unknown"})
    for _ in range(2):
        hub.send("like", user, data={"text": "digest"})
    later = timezone.now() + timedelta(minutes=30)
    hub.post("order", user, "sms", data={"text": "scheduled"}, send_at=later)
    hub.post("order", user, "push", data={"text": "sending"})
    assert leases.claim("push.high", [], 1, timezone.now())
    hub.post("code", user, data={"text": "queued secret"})
    desk.launch(data={"text": "running campaign"})
    desk.release()
    desk.launch(data={"text": "scheduled campaign"}, schedule={"at": later.isoformat()})
    desk.draft(data={"text": "draft"})
