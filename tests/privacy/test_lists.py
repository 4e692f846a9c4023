from datetime import timedelta

import pytest
from django.utils import timezone

from notifyhub.campaigns import list_deletion
from notifyhub.campaigns.lists import add_to_list
from notifyhub.campaigns.models import ListMember, RecipientList
from notifyhub.privacy import retention
from tests.campaigns.desk import Desk
from tests.privacy.conftest import EMAIL, erase


def test_old_empty_lists_go_only_if_a_period_is_set(hub, monkeypatch):
    desk, now = Desk(hub), timezone.now()
    add_to_list("followed", [desk.people(1)[0].pk])
    for name in ("old", "needed"):
        add_to_list(name, [])
    desk.draft(audience={"exclude": {"list": "needed"}})
    RecipientList.objects.update(created_at=now - timedelta(days=31))
    add_to_list("new", [])

    retention.apply(now)
    assert RecipientList.objects.count() == 4
    monkeypatch.setenv("NOTIFYHUB_KEEP_EMPTY_LISTS", "30d")
    retention.apply(now)

    assert [each.name for each in RecipientList.objects.all()] == ["followed", "needed", "new"]


def test_export_and_erasure_reach_a_persons_lists(hub, person, monkeypatch):
    # So that the deleted list keeps its rows, as a large one does for a while.
    monkeypatch.setattr(list_deletion, "_remove_batch", lambda *_, **__: None)
    for name in ("doc:7", "deleted"):
        hub.api("POST", f"/lists/{name}/members", {"user_ids": [person["id"]]})
    hub.api("DELETE", "/lists/deleted")
    add_to_list(f"invited by {EMAIL}", [])

    exported = hub.api("GET", f"/users/{person['id']}/export").json()
    erase(hub, person)

    assert exported["lists"] == ["doc:7"]
    assert {"in": "list", "where": f"invited by {EMAIL}"} in exported["mentions"]
    assert not ListMember.objects.exists()


@pytest.mark.parametrize(
    "mention", ["Ada+Shop@example.com", "ada%2Bshop%40example.com", "(202) 555-0188", "Org_7\\Ada"]
)
def test_a_name_that_mentions_the_person_in_any_spelling_loses_them(hub, mention):
    user = hub.user("Org_7\\Ada", email="ada+shop@example.com", phone="+12025550188")
    add_to_list(f"friends of {mention}", [])
    erase(hub, user)
    assert RecipientList.objects.get().name.startswith("friends of [erased]")
