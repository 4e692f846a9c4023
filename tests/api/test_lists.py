from functools import partial
from urllib.parse import quote, urlsplit

import pytest

from notifyhub.campaigns import list_deletion
from notifyhub.campaigns.lists import add_to_list, lists_of
from notifyhub.campaigns.models import ListMember, RecipientList
from notifyhub.campaigns.tasks import sweep_lists
from preferences.models import Recipient
from tests.campaigns.desk import Desk, errors
from tests.support.races import at_once


def users(*ids):
    return Recipient.objects.bulk_create(Recipient(external_id=id) for id in ids)


def call(hub, method, path, body=None, **headers):
    """As `serve` passes it on: with the path as it was written, beside the decoded one."""
    hub.client.defaults["RAW_URI"] = f"/api/v1{path}"
    try:
        return hub.api(method, path, body, **headers)
    finally:
        del hub.client.defaults["RAW_URI"]


def add(hub, name, *user_ids, **headers):
    path = f"/lists/{quote(name, safe='')}/members"
    return call(hub, "POST", path, {"user_ids": user_ids}, **headers)


def every(hub, path, field):
    found = []
    while path:
        page = call(hub, "GET", path).json()
        found += [row[field] for row in page["results"]]
        link = page["next"] and urlsplit(page["next"])
        path = link and f"{link.path.removeprefix('/api/v1')}?{link.query}"
    return found


def test_adding_makes_the_list_and_counts_who_is_new(hub):
    users("ana", "7", "bo")

    assert add(hub, "doc:7", "ana", 7, "ana").json() == {"name": "doc:7", "added": 2}
    assert add(hub, "doc:7", "ana", "bo").json() == {"name": "doc:7", "added": 1}
    assert add(hub, "empty").json() == {"name": "empty", "added": 0}

    assert every(hub, "/lists/doc:7/members?limit=2", "user_id") == ["bo", "7", "ana"]
    assert every(hub, "/lists?limit=1", "name") == ["empty", "doc:7"]
    assert hub.api("GET", "/lists").json()["results"][0].keys() == {"name", "created_at"}


def test_an_unknown_user_stores_nothing(hub):
    users("ana")

    refused = add(hub, "doc:7", "ana", "nobody")

    assert errors(refused) == {"user_ids.1": "No such user."}
    assert refused.json()["code"] == "unknown_user"
    assert not RecipientList.objects.exists()


@pytest.mark.parametrize(
    ("path", "body", "field"),
    [
        ("a", {}, "user_ids"),
        ("a", {"user_ids": "ana"}, "user_ids"),
        ("a", {"user_ids": [None]}, "user_ids.0"),
        ("a", {"user_ids": ["a\0"]}, "user_ids.0"),
        ("a", {"user_ids": ["ana"] * 1001}, "user_ids"),
        ("a", {"user_ids": [], "name": "b"}, "name"),
        *((name, {"user_ids": []}, "name") for name in ("x" * 101, "%20", "a%00", "a%0A1", "%FF")),
    ],
)
def test_bad_input_is_refused(hub, path, body, field):
    assert list(errors(call(hub, "POST", f"/lists/{path}/members", body))) == [field]
    assert not RecipientList.objects.exists()


def test_a_repeat_with_its_key_does_not_bring_back_one_who_left(hub):
    users("ana", "bo")
    key = {"Idempotency-Key": "follow-1"}
    first = add(hub, "doc:7", "ana", **key)
    assert hub.api("DELETE", "/lists/doc:7/members/ana").status_code == 204

    again = add(hub, "doc:7", "ana", **key)

    assert (again.json(), again["Idempotent-Replayed"]) == (first.json(), "true")
    assert every(hub, "/lists/doc:7/members", "user_id") == []
    assert add(hub, "doc:7", "bo", **key).status_code == 422


def test_a_users_lists_are_paged(hub):
    users("ana", "bo")
    for name, user in ("a", "ana"), ("b", "bo"), ("c", "ana"), ("d", "ana"):
        add(hub, name, user)

    assert every(hub, "/lists?user_id=ana&limit=2", "name") == ["d", "c", "a"]
    assert every(hub, "/lists?user_id=nobody", "name") == []
    for path in ("/lists?user=ana", "/lists/a/members?user=ana", "/lists/a/members?cursor=cD14"):
        assert hub.api("GET", path).status_code == 400


def test_what_is_missing_is_a_404(hub):
    users("ana")
    add(hub, "a")
    for route in (
        "GET /lists/b/members",
        "DELETE /lists/b",
        "DELETE /lists/b/members/ana",
        "DELETE /lists/a/members/ana",
        "DELETE /lists/a/members/nobody",
    ):
        assert hub.api(*route.split()).status_code == 404, route


def test_any_name_and_any_id_can_be_reached_and_none_reaches_another(hub):
    names = ["a", "a/", "a/members", "a/members/b", "a%2F", "..", "Año nuevo / 春?#", "members"]
    ids = ["b", "org/7", "x/members/y", "José 100%", "line\nbreak"]
    users(*ids)
    for name in names:
        assert add(hub, name, *ids).json() == {"name": name, "added": len(ids)}

    while names:
        path = f"/lists/{quote(names[-1], safe='')}"
        assert every(hub, f"{path}/members?limit=2", "user_id") == ids[::-1]
        for id in ids:
            assert call(hub, "DELETE", f"{path}/members/{quote(id, safe='')}").status_code == 204
        assert call(hub, "DELETE", path).status_code == 204
        names.pop()
        assert every(hub, "/lists", "name") == names[::-1]


def test_plain_slashes_work_where_they_are_not_ambiguous(hub):
    users("org/7", "100%")
    path = "/lists/docs/año%201/members"
    assert hub.api("POST", path, {"user_ids": ["org/7", "100%"]}).json()["name"] == "docs/año 1"
    for id in ("org/7", "100%25"):
        assert hub.api("DELETE", f"{path}/{id}").status_code == 204


def test_a_large_list_is_gone_at_once_and_its_rows_follow(hub, monkeypatch):
    monkeypatch.setattr(list_deletion, "BATCH", 2)
    people = users(*"abcdefg")
    add(hub, "big", *"abcdefg")

    assert hub.api("DELETE", "/lists/big").status_code == 204

    assert ListMember.objects.count() == 5
    assert every(hub, "/lists", "name") == every(hub, "/lists?user_id=g", "name") == []
    assert lists_of(people[-1]) == []
    assert add(hub, "big", "f").json()["added"] == 1
    assert list_deletion.sweep(0) is True
    sweep_lists()
    assert every(hub, "/lists/big/members", "user_id") == ["f"]
    assert (ListMember.objects.count(), RecipientList.with_deleted.count()) == (1, 1)


@pytest.mark.parametrize("launched", [False, True])
def test_a_list_cannot_be_deleted_under_an_unfinished_campaign(hub, launched):
    desk, name = Desk(hub), 'Staff "ñ"'
    staff, customer = desk.people(2)
    add(hub, name, staff.external_id)
    add(hub, "Staff")
    campaign = desk.draft(audience={"all": True, "exclude": {"list": f" {name}"}})
    if launched:
        desk.do(campaign, "launch")

    refused = hub.api("DELETE", f"/lists/{quote(name)}")

    assert campaign["id"] in errors(refused, 409)["name"]
    assert refused.json()["code"] == "list_in_use"
    assert hub.api("DELETE", "/lists/Staff").status_code == 204
    if not launched:
        desk.do(campaign, "launch")
    desk.work()
    assert list(desk.received()) == [customer.devices.get().token]
    assert hub.api("DELETE", f"/lists/{quote(name)}").status_code == 204


def test_a_list_deleted_while_a_campaign_is_checked_is_not_saved_in_it(hub, monkeypatch):
    desk = Desk(hub)
    add(hub, "staff")
    campaign = desk.draft()

    def delete_meanwhile(_):
        at_once(partial(list_deletion.delete_list, "staff"))
        return {}

    monkeypatch.setattr("notifyhub.campaigns.checks.rate_errors", lambda c: next(calls)(c))
    calls = iter([lambda _: {}, delete_meanwhile])  # the second call follows the audience's check
    changed = desk.patch(campaign, audience={"all": True, "exclude": {"list": "staff"}})

    assert errors(changed) == {"audience": "A list that it names has been deleted."}


def test_calls_that_add_and_delete_at_once_lose_nobody_in_a_deleted_list(hub):
    people = users(*"abcd")
    for _ in range(10):
        add_to_list("doc", [])
        adding = (partial(add_to_list, "doc", [each.pk]) for each in people)
        assert at_once(partial(list_deletion.delete_list, "doc"), *adding) == [None, 1, 1, 1, 1]
        assert not RecipientList.with_deleted.filter(name=None).exists()
        RecipientList.objects.all().delete()
