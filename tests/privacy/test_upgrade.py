"""Suppressions that lost their address, or never had one, before `erased` told them apart."""

from importlib import import_module

from django.db import connection

from preferences.models import Suppression
from tests.privacy.conftest import erase
from tests.public.test_unsubscribe import ONE_CLICK, link_in_offer

MIGRATION = import_module("preferences.migrations.0002_addresses_after_erasure")


def test_only_entries_that_an_erasure_emptied_are_marked(hub, client):
    living, gone = hub.user(), hub.user(phone=None, preferences={"unsubscribed": True})
    for user in (living, gone):
        entry = {"channel": "email", "address": user["email"], "reason": "bounced"}
        hub.api("POST", "/suppressions", entry)
    erase(hub, gone)
    client.post(link_in_offer(hub, to={"email": "guest@example.com"}), ONE_CLICK)
    Suppression.objects.update(erased=False)

    with connection.cursor() as cursor:
        cursor.execute(MIGRATION.MARK_ERASED)

    assert [str(entry) for entry in Suppression.objects.order_by("id")] == [
        f"{living['email']}: bounced",
        "(erased): bounced",
        "(erased): unsubscribed",
        "(address not stored): unsubscribed",
    ]
