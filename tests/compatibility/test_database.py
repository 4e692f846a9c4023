"""A database from the first release still opens, and its work is done. See make_fixture.py."""

import json
from datetime import datetime, timedelta

import pytest
import time_machine
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from notifyhub.campaigns.models import Pacer
from notifyhub.catalog.current import current_catalog
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import tick
from notifyhub.delivery.receipts import reconcile
from notifyhub.delivery.statuses import OPEN, Status
from tests.campaigns.desk import Desk
from tests.compatibility.saved import (
    DUMP,
    FACTS,
    MOVED,
    SECRET_KEY,
    opened,
    row_counts,
    through_the_api,
)

SCHEMA = """
    SELECT concat_ws(' ', table_name, column_name, udt_name, character_maximum_length, is_nullable)
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION ALL SELECT indexname FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT tgname FROM pg_trigger WHERE NOT tgisinternal
"""


def schema():
    with connection.cursor() as cursor:
        cursor.execute(SCHEMA)
        return set(cursor.fetchall())


@pytest.fixture
def facts():
    return json.loads(FACTS.read_text())


def test_the_saved_database_opens_whole_and_its_waiting_work_is_sent(hub, settings, facts):
    desk, fresh, made_at = Desk(hub), schema(), datetime.fromisoformat(facts["made_at"])
    settings.SECRET_KEY, hub.key = SECRET_KEY, facts["key"]
    hub.providers("apns", "smtp", "twilio")
    with opened(DUMP), time_machine.travel(made_at) as clock:
        call_command("migrate", verbosity=0)

        assert schema() == fresh, "A released migration was edited. Add a new one instead."
        counts = row_counts()
        counts |= {f"delivery_{name}": counts[f"history_{name}"] for name in MOVED}
        assert [table for table, rows in facts["rows"].items() if counts[table] < rows] == []
        for model in apps.get_models():
            list(model._default_manager.all())
        assert not current_catalog(fresh=True).broken
        assert set(Delivery.history.values_list("status", flat=True)) == set(Status.values)
        assert set(Delivery.objects.values_list("status", flat=True)) == {*OPEN, Status.DEAD}
        assert through_the_api(hub) == facts["api"]

        Pacer.objects.update(holder=desk.holder)
        hub.api("POST", "/dead-letters/replay", {"filter": {"type": "fragile"}})
        for minutes in (0, 2, 40):
            clock.move_to(made_at + timedelta(minutes=minutes))
            tick.tick()
            reconcile.reconcile_overdue()
            desk.work()

        assert not Delivery.history.filter(status__in=(*OPEN, Status.DEAD)).exists()
        assert sorted(m.body.strip().removeprefix("Text: ") for m in hub.sandbox.messages()) == [
            *("dead", "digest", "queued secret", "running campaign"),
            *("scheduled", "scheduled campaign", "sending", "unknown"),
        ]
