from datetime import timedelta

import time_machine
from django.utils import timezone

from preferences.models import ConsentChange, Device, Recipient


def tokens(hub, user_id):
    return [device["token"] for device in hub.api("GET", f"/users/{user_id}").json()["devices"]]


def test_put_normalises_and_changes_only_what_is_given(hub):
    given = {
        "name": "Ana",
        "email": " Ana@Example.com ",
        "phone": "+34 612 34 56 78",
        "locale": "PT_br",
        "timezone": "europe/madrid",
        "attributes": {"plan": "pro"},
        "devices": [{"platform": "apns", "token": "AB01", "app": "rider", "app_version": "2.1"}],
    }
    hub.api("PUT", "/users/org/7", given)

    change = {"name": None, "devices": [{"platform": "fcm", "token": "T"}]}
    user = hub.api("PUT", "/users/org/7/", change).json()

    assert {name: user[name] for name in ("id", "name", "email", "email_verified", "phone")} == {
        "id": "org/7",
        "name": None,
        "email": "Ana@Example.com",
        "email_verified": True,
        "phone": "+34612345678",
    }
    assert (user["locale"], user["timezone"]) == ("pt-BR", "Europe/Madrid")
    assert user["attributes"] == {"plan": "pro"}
    assert [(d["token"], d["app"], d["app_version"], d["active"]) for d in user["devices"]] == [
        ("ab01", "rider", "2.1", True),
        ("T", None, None, True),
    ]
    assert hub.api("PUT", "/users/org/7", user).status_code == 200


def test_bad_fields_are_named_and_change_nothing(hub):
    for body, field in [
        ({"email": "nobody"}, "email"),
        ({"email": "x@" + ("İ" * 60 + ".") * 3 + "com"}, "email"),
        ({"phone": "612345678"}, "phone"),
        ({"phone": "+1 800 FLOWERS"}, "phone"),
        ({"phone": 34612345678}, "phone"),
        ({"locale": "xx-YY"}, "locale"),
        ({"timezone": "../etc/passwd"}, "timezone"),
        ({"email_verified": "yes"}, "email_verified"),
        ({"attributes": "pro"}, "attributes"),
        ({"devices": [{"platform": "wns", "token": "a"}]}, "devices.0.platform"),
        ({"devices": [{"platform": "fcm", "token": "a b"}]}, "devices.0.token"),
        ({"devices": [{"platform": "fcm", "token": "a"}] * 101}, "devices"),
        ({"preferences": {"categories": {"nope": {}}}}, "preferences.categories.nope"),
        ({"preferences": {"categories": {"orders": True}}}, "preferences.categories.orders"),
        (
            {"preferences": {"categories": {"orders": {"fax": False}}}},
            "preferences.categories.orders.fax",
        ),
        (
            {"preferences": {"categories": {"orders": {"sms": 0}}}},
            "preferences.categories.orders.sms",
        ),
        (
            {"preferences": {"quiet_hours": {"start": "25:00", "end": "08:00"}}},
            "preferences.quiet_hours.start",
        ),
        ({"preferences": {"quiet_hours": {"start": "22:00"}}}, "preferences.quiet_hours.end"),
        ({"preferences": {"paused_until": "tomorrow"}}, "preferences.paused_until"),
    ]:
        response = hub.api("PUT", "/users/1", body)
        assert (response.status_code, list(response.json()["errors"])) == (400, [field])
    assert not Recipient.objects.exists()


def test_a_batch_answers_for_each_user_in_order(hub):
    users = [{"id": 1, "name": "A"}, {"id": 2, "email": "bad"}, {}, {"id": "1", "locale": "es"}]

    results = hub.api("POST", "/users/batch", {"users": users}).json()["results"]

    assert [result["status"] for result in results] == [200, 400, 400, 200]
    assert list(Recipient.objects.values_list("external_id", "name", "locale")) == [
        ("1", "A", "es")
    ]


def test_a_handed_over_phone_never_gets_its_old_owners_push(hub):
    device = {"platform": "apns", "token": "ab01"}
    first, second = hub.user("a", devices=[device]), hub.user("b", devices=[])
    queued = hub.post("order", first, "push")

    assert hub.api("POST", "/users/b/devices", device).status_code == 200
    assert (tokens(hub, "a"), tokens(hub, "b")) == ([], ["ab01"])
    hub.drain()
    assert hub.standing(queued) == [("skipped", "no_address")]
    assert hub.sandbox.requests() == []

    assert hub.api("POST", "/users/a/devices", device).status_code == 200
    assert hub.send("order", second, "push")["reason"] == "no_address"
    assert hub.send("order", first, "push")["status"] == "sent"


def test_the_stalest_of_a_hundred_devices_gives_way(hub):
    hub.user("a", devices=[{"platform": "fcm", "token": f"t{n}"} for n in range(100)])
    hub.api("POST", "/users/a/devices", {"platform": "fcm", "token": "t0"})

    hub.api("POST", "/users/a/devices", {"platform": "fcm", "token": "new"})

    assert set(tokens(hub, "a")) == {f"t{n}" for n in range(100)} - {"t1"} | {"new"}


def test_a_device_is_removed_by_its_owner_only(hub):
    hub.user("a", devices=[{"platform": "fcm", "token": "x:y/z"}])
    hub.user("b")
    assert hub.api("DELETE", "/users/b/devices/x:y/z").status_code == 404
    assert hub.api("DELETE", "/users/a/devices/x:y/z").status_code == 204
    assert tokens(hub, "a") == []


def test_preferences_merge_show_defaults_and_are_logged(hub):
    hub.user("a")
    quiet = {"start": "22:00", "end": "08:00"}
    first = {"categories": {"orders": {"sms": False, "push": False}}, "quiet_hours": quiet}
    hub.api("PATCH", "/users/a/preferences", first)
    hub.api("PATCH", "/users/a/preferences", first)

    shown = hub.api("PATCH", "/users/a/preferences", {"categories": {"orders": {"push": None}}})

    assert shown.json() == hub.api("GET", "/users/a/preferences").json()
    orders, offers = (shown.json()["categories"][key] for key in ("orders", "offers"))
    assert (orders["sms"], orders["push"], offers["sms"], offers["email"]) == (
        False,
        True,
        False,
        True,
    )
    assert (shown.json()["quiet_hours"], shown.json()["paused_until"]) == (quiet, None)
    assert list(ConsentChange.objects.values_list("setting", "before", "after")) == [
        ("categories.orders.push", None, False),
        ("categories.orders.sms", None, False),
        ("quiet_hours", None, "22:00-08:00"),
        ("categories.orders.push", False, None),
    ]
    assert set(ConsentChange.objects.values_list("actor", "source")) == {("producer:shop", "api")}


def test_a_token_acts_for_one_user_and_one_app(hub):
    hub.user("a", devices=[])
    hub.user("b", devices=[{"platform": "fcm", "token": "theirs"}])
    issued = hub.api("POST", "/users/a/token", {"app": "rider"}).json()
    token, device = issued["token"], {"platform": "fcm", "token": "mine"}

    hub.api("PATCH", "/me/preferences", {"unsubscribed": True}, key=token)
    assert hub.api("POST", "/me/devices", device, key=token).json()["app"] == "rider"

    assert list(Recipient.objects.filter(unsubscribed=True).values_list("external_id")) == [("a",)]
    assert list(ConsentChange.objects.values_list("actor", "source")) == [("user", "app:rider")]
    assert [d["token"] for d in hub.api("GET", "/me/devices", key=token).json()["results"]] == [
        "mine"
    ]
    assert hub.api("POST", "/me/devices", device | {"app": "driver"}, key=token).status_code == 400
    assert hub.api("DELETE", "/me/devices/theirs", key=token).status_code == 404
    assert hub.api("DELETE", "/me/devices/mine", key=token).status_code == 204
    assert list(Device.objects.values_list("token", flat=True)) == ["theirs"]
    assert hub.api("GET", "/users/a", key=token).status_code == 401
    assert hub.api("GET", "/me/preferences").status_code == 401
    assert hub.client.get(issued["preferences_url"]).status_code == 200


def test_a_forged_expired_or_erased_users_token_is_refused(hub):
    hub.user("a")
    token = hub.api("POST", "/users/a/token", {}).json()["token"]

    assert hub.api("GET", "/me/preferences", key=token).status_code == 200
    assert hub.api("GET", "/me/preferences", key="x" + token).status_code == 401
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert "expired" in hub.api("GET", "/me/preferences", key=token).json()["detail"]
    assert hub.api("DELETE", "/users/a").status_code == 204
    hub.user("a")
    assert hub.api("GET", "/me/preferences", key=token).status_code == 401


def test_suppressions_are_added_found_and_lifted_whatever_the_spelling(hub):
    entry = {
        "channel": "email",
        "address": "A@Example.com",
        "reason": "asked",
        "scope": "marketing",
    }
    assert [hub.api("POST", "/suppressions", entry).status_code for _ in range(2)] == [201, 201]
    hub.api("POST", "/suppressions", {"channel": "sms", "address": "+1 202 555 0100"})

    [found] = hub.api("GET", "/suppressions?address=a@EXAMPLE.com").json()["results"]
    assert (found["address"], found["reason"], found["scope"]) == (
        "a@example.com",
        "asked",
        "marketing",
    )
    assert hub.api("POST", "/suppressions", entry | {"channel": "sms"}).status_code == 400
    assert hub.api("DELETE", "/suppressions").status_code == 400
    assert hub.api("DELETE", "/suppressions", entry).status_code == 204
    assert hub.api("DELETE", "/suppressions?address=%2B12025550100").status_code == 204
    assert hub.api("DELETE", "/suppressions", entry).status_code == 404
    assert hub.api("GET", "/suppressions").json() == {"results": [], "next": None}
    assert ConsentChange.objects.count() == 4


def test_an_id_that_no_url_could_reach_is_refused(hub):
    ids = ["batch", "bob/", "acme/export", "a/devices/b"]
    event = {"type": "order", "idempotency_key": "k", "user": {}, "user_id": ids[1]}

    results = hub.api("POST", "/users/batch", {"users": [{"id": id} for id in ids]}).json()

    assert {result["status"] for result in results["results"]} == {400}
    assert hub.api("POST", "/notifications", event).status_code == 400
    assert hub.api("PUT", "/users/bob//", {}).status_code == 400


def test_a_token_for_one_app_does_not_reach_anothers_devices(hub):
    hub.user("a", devices=[{"platform": "fcm", "token": "t", "app": "driver"}])
    token = hub.api("POST", "/users/a/token", {"app": "rider"}).json()["token"]

    assert hub.api("GET", "/me/devices", key=token).json()["results"] == []
    assert hub.api("DELETE", "/me/devices/t", key=token).status_code == 404
