"""Wrote halfway.sql and halfway.json: a database that version 0.1.0 left in the middle of its work.

It uses that version's names. Copy it to the same place in a checkout of commit 0448798, and run:

    python -m pytest tests/compatibility/make_halfway.py
"""

import json
import re
from pathlib import Path

from django.db.models import F
from django.utils import timezone

from notifyhub.campaigns import expansion
from notifyhub.campaigns.models import Expansion
from notifyhub.delivery.models import Run
from notifyhub.privacy import erasure
from notifyhub.warehouse import totals
from preferences.consent import Origin
from preferences.models import Recipient
from tests.campaigns.desk import Desk
from tests.compatibility.make_fixture import NOISE
from tests.compatibility.saved import SECRET_KEY
from tests.support.dumps import database_url, postgres_tool
from tests.support.hub import everywhere

DUMP = Path(__file__).with_name("halfway.sql")


def test_make_halfway(hub, settings):
    settings.SECRET_KEY = SECRET_KEY
    desk = Desk(hub)
    like = everywhere("orders", channels=["push"], digest={"window": "10m"})
    like["templates"]["en"]["push"] = {"title": "Hello", "body": "{{ digest.count }} likes"}
    hub.catalog(
        {"caps": [{"kind": "marketing", "limit": 3, "per": "24h"}]},
        banner=everywhere("offers", channels=["in_app"]),
        like=like,
        nudge=everywhere("orders", channels=["push"], cooldown="1h"),
        ride=everywhere("orders", fallback=[{"channel": "sms", "after": "5m"}])
        | {"channels": ["push"]},
    )
    desk.people(9)
    campaigns = _paused_halfway(desk, "news", "banner")
    totals.catch_up()  # what follows stays unread in the journal
    facts = {"key": hub.key, "campaigns": campaigns} | _messages(hub)
    hub.send("order", hub.user("gone"), "email", idempotency_key="k", data={"text": "to be erased"})
    erasure._empty_user(Recipient.objects.get(external_id="gone").pk, Origin("user", "api"))

    facts["made_at"] = timezone.now().isoformat()
    DUMP.with_suffix(".json").write_text(json.dumps(facts, indent=1) + "\n")
    dump = postgres_tool("pg_dump", "--no-owner", "--no-privileges", database_url(), text=True)
    DUMP.write_text(NOISE.sub("", dump))


def _paused_halfway(desk, *types):
    """Of each campaign, three people have had it, three wait in rows, and three have no row."""
    campaigns = {type: desk.launch(type=type, data={"text": type}) for type in types}
    last_id = Expansion.objects.first().last_id
    for run in Run.objects.all():
        expansion.expand(run, 3)
    Expansion.objects.update(last_id=F("cursor"))  # or the pacer would read the rest at once
    desk.step()
    Expansion.objects.update(last_id=last_id)
    for run in Run.objects.all():
        expansion.expand(run, 3)
    for campaign in campaigns.values():
        desk.do(campaign, "pause")
        assert desk.counts(campaign) == {"sent": 3, "queued": 3}
    return {type: {"id": campaign["id"]} for type, campaign in campaigns.items()}


def _messages(hub):
    ana, kim, made = hub.user("ana"), hub.user("kim"), {}

    def send(name, type, user, channel=None):
        made[name] = hub.post(type, user, channel, idempotency_key=name, data={"text": name})["id"]
        hub.drain()

    send("letter", "offer", ana, "email")
    send("bouncing", "order", kim, "email")
    letter, bouncing = hub.sandbox.messages("sendgrid")
    send("push", "order", ana, "push")
    push = hub.sandbox.messages("apns")[-1]
    send("nudge", "nudge", ana)
    send("ride", "ride", ana)
    send("first like", "like", ana)
    send("second like", "like", ana)
    send("first offer", "offer", kim, "push")
    send("second offer", "offer", kim, "push")
    hub.sandbox.fail("apns", status=413, error="PayloadTooLarge")
    send("failed offer", "offer", kim, "push")
    assert hub.delivery({"id": made["failed offer"]})["status"] == "failed"
    return {
        "notifications": made,
        "unsubscribe": re.search(r"/unsubscribe/[\w.-]+", letter.raw)[0],
        "push_receipt": push.payload["receipt"],
        "bouncing": {"address": bouncing.to, "message_id": bouncing.message_id},
    }
