from collections import Counter
from datetime import datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.catalog.current import current_catalog
from notifyhub.core.configfile import ConfigError
from notifyhub.delivery import rules
from notifyhub.delivery.models import Delivery, Digest, Notification
from notifyhub.delivery.queue import leases
from notifyhub.delivery.send.jobs import load_notifications, make_jobs
from tests.support.hub import everywhere
from tests.support.races import at_once

BODY = "{{ digest.events.first.data.text }} {{ digest.count }} {{ digest.events.size }}"


@pytest.fixture
def clock(hub):
    define(hub, window="5m", key="{{ data.post }}")
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


def define(hub, **digest):
    content = {"push": {"body": BODY}, "sms": {"body": BODY}}
    liked = {"category": "orders", "channels": ["push", "sms"], "templates": {"en": content}}
    hub.catalog(liked=liked | {"digest": digest})


def like(hub, user, text="Ana", post=1, channel="sms"):
    return hub.post("liked", user, channel, data={"text": text, "post": post})


def close(hub, clock):
    hub.drain()
    clock.shift(timedelta(minutes=5))
    hub.drain()
    return sorted(message.body for message in hub.sandbox.messages())


def test_events_wait_and_then_one_speaks_for_all_on_every_device(hub, clock):
    user = hub.user(devices=[{"platform": "apns", "token": t} for t in ("aa", "bb")])
    first, _, last = (like(hub, user, name, channel=None) for name in ("Ana", "Bo", "Cy"))
    hub.drain()
    assert hub.standing(first) == [("scheduled", "digest")] * 3

    assert close(hub, clock) == ["Ana 3 3"] * 3

    assert hub.standing(first) == [("skipped", "digested")] * 3
    digest = hub.api("GET", f"/notifications/{first['id']}").json()["digest"]
    assert (digest["count"], digest["sent_as"]) == (3, {"push": last["id"], "sms": last["id"]})


def test_each_user_and_key_has_its_own_digest_and_a_later_event_starts_another(hub, clock):
    user = hub.user()
    for to, text, post in [(user, "a", 1), (user, "b", 1), (user, "c", 2), (hub.user(), "d", 1)]:
        like(hub, to, text, post)
    close(hub, clock)

    like(hub, user, "e")

    assert close(hub, clock) == ["a 2 2", "c 1 1", "d 1 1", "e 1 1"]


def test_a_cancelled_event_is_left_out_and_does_not_take_the_digest_with_it(hub, clock):
    user = hub.user()
    first, _, last = (like(hub, user, name) for name in ("Ana", "Bo", "Cy"))
    hub.drain()
    for event in (first, last):
        hub.api("POST", f"/notifications/{event['id']}/cancel")

    assert close(hub, clock) == ["Bo 1 1"]


def test_a_digest_whose_events_were_all_cancelled_does_not_rush_the_next(hub, clock):
    user = hub.user()
    first = like(hub, user)
    hub.drain()
    hub.api("POST", f"/notifications/{first['id']}/cancel")
    clock.shift(timedelta(hours=1))

    assert hub.send("liked", user, "sms", data={"post": 1})["reason"] == "digest"


def test_a_retry_tells_the_same_story(hub, clock):
    user = hub.user()
    like(hub, user), like(hub, user)
    hub.sandbox.fail("twilio", error="20429")
    assert close(hub, clock) == []

    like(hub, user, "Late")

    assert close(hub, clock) == ["Ana 2 2", "Late 1 1"]


def test_a_daily_digest_closes_at_the_users_local_time(hub, clock):
    define(hub, daily_at="09:00")
    clock.move_to(datetime.fromisoformat("2027-07-01T08:00Z"))

    delivery = hub.send("liked", hub.user(timezone="Europe/Madrid"), "sms")

    assert (delivery["reason"], delivery["due_at"]) == ("digest", "2027-07-02T07:00:00Z")


def test_a_large_digest_has_a_bounded_sample_and_the_true_count(hub, clock):
    user = hub.user()
    for thousand in range(10):
        items = [
            {"type": "liked", "user_id": user["id"], "channels": ["push"], "idempotency_key": n}
            | {"data": {"text": f"n{n}"}}
            for n in range(thousand * 1000, thousand * 1000 + 1000)
        ]
        hub.api("POST", "/notifications/batch", {"notifications": items})

    assert close(hub, clock) == ["n0 10000 20"]
    assert Delivery.objects.filter(reason="digested").count() == 9999


def test_events_that_join_in_parallel_and_during_the_close_are_each_in_one_digest(hub, clock):
    user = hub.user()

    def worker():
        claimed = leases.claim("sms.high", [], 1, timezone.now())
        load_notifications(claimed)
        rules.decide(make_jobs(claimed, current_catalog(), timezone.now()))

    for _ in range(10):
        like(hub, user)
    at_once(*[worker] * 10)
    assert Digest.objects.get().notifications.count() == 10

    clock.shift(timedelta(minutes=5))
    Delivery.objects.filter(id__in=Delivery.objects.values("id")[:2]).update(status="queued")
    for _ in range(8):
        like(hub, user)
    at_once(*[worker] * 10)
    Delivery.objects.update(status="queued")

    counts = [int(body.split()[1]) for body in close(hub, clock)]
    members = Counter(Notification.objects.values_list("digest", flat=True))
    assert sorted(counts) == sorted(members.values())
    assert sum(counts) == 18


def test_an_event_that_joins_an_overdue_digest_does_not_put_it_off(hub, clock):
    define(hub, daily_at="07:00")
    user = hub.user(preferences={"quiet_hours": {"start": "22:00", "end": "08:00"}})
    for at, text in [
        ("01T12:00", "day"),
        ("01T23:00", "night"),
        ("02T07:00", ""),
        ("02T08:01", ""),
    ]:
        clock.move_to(datetime.fromisoformat(f"2027-07-{at}Z"))
        if text:
            like(hub, user, text)
        hub.drain()

    assert [message.body for message in hub.sandbox.messages()] == ["day 2 2"]


def test_a_key_on_a_sensitive_field_still_tells_events_apart(hub, clock):
    digest = {"window": "5m", "key": "{{ data.text }}"}
    hub.catalog(liked=everywhere("orders", digest=digest, sensitive=["text"]))
    user = hub.user()
    like(hub, user, "A"), like(hub, user, "B")

    assert close(hub, clock) == ["Text: A", "Text: B"]


def test_a_type_that_would_expire_before_its_digest_closes_is_refused(hub):
    with pytest.raises(ConfigError, match="expires_after"):
        hub.catalog(liked=everywhere("orders", digest={"window": "5m"}, expires_after="1m"))


def by_actors(hub, body, **digest):
    liked = {
        "category": "orders",
        "channels": ["sms"],
        "templates": {"en": {"sms": {"body": body}}},
    }
    hub.catalog(liked=liked | {"digest": {"window": "5m"} | digest})


def test_a_digest_names_its_first_ten_actors_and_counts_them_all(hub, clock):
    by_actors(
        hub,
        "{{ digest.actors | map: 'name' | join: '' }} {{ digest.actor_count }} {{ digest.count }}",
    )
    user, start = hub.user(), timezone.now() - timedelta(hours=1)
    for name in "ABCDEFGHIJKL":
        hub.user(name, name=name)
    # More events than the sample holds come before the second actor, and they arrive last first.
    events = list(enumerate([None, *"C" * 25, *"BCALKJIHGFEDB"]))
    for second, actor in reversed(events):
        hub.post("liked", user, actor=actor, occurred_at=start + timedelta(seconds=second))

    assert close(hub, clock) == ["CBALKJIHGF 12 39"]


def test_each_event_has_its_actor_and_a_cancelled_ones_is_left_out(hub, clock):
    each = "{% for e in digest.events %}{{ e.actor.name | default: '-' }}{% endfor %}"
    by_actors(hub, each + " {{ digest.actor_count }} {{ actor.name }}")
    user = hub.user()
    for name in "ABC":
        hub.user(name, name=name)
    first, *_ = [hub.post("liked", user, actor=actor) for actor in ("A", "B", None, "C")]
    hub.drain()
    hub.api("POST", f"/notifications/{first['id']}/cancel")

    assert close(hub, clock) == ["B-C 2 C"]


def test_a_digest_with_no_actors_or_of_one_event_has_the_same_fields(hub, clock):
    by_actors(
        hub, "{{ digest.actors.size }}{{ digest.actor_count }}{{ digest.events[0].actor.id }}"
    )
    hub.post("liked", hub.user())
    hub.post("liked", to={"phone": "+12025550142"}, actor=hub.user("bo")["id"])

    assert close(hub, clock) == ["00", "11bo"]


def test_a_key_may_group_by_the_actor_or_the_tenants_attributes(hub, clock):
    by_actors(
        hub, "{{ actor.id }}{{ digest.count }}", key="{{ actor.id }}{{ tenant.attributes.x }}"
    )
    user, _, _ = hub.user(), hub.user("a"), hub.user("b")
    for actor in "aba":
        hub.post("liked", user, actor=actor)

    assert close(hub, clock) == ["a2", "b1"]


def test_a_digest_never_spans_tenants(hub, clock):
    by_actors(hub, "{{ tenant.id }}{{ digest.count }}")
    user, _, _ = hub.user(), hub.tenant("a"), hub.tenant("b")
    for tenant in ("a", None, "b", "a", None, "a"):
        hub.post("liked", user, tenant=tenant)

    assert close(hub, clock) == ["2", "a3", "b1"]


@pytest.mark.parametrize(
    ("weekly_at", "now", "closes_at"),
    [
        ("mon 09:00", "2027-07-05T06:59Z", "2027-07-05T07:00:00Z"),
        ("mon 09:00", "2027-07-05T07:00Z", "2027-07-12T07:00:00Z"),
        ("Monday 0:30", "2027-07-04T22:00Z", "2027-07-04T22:30:00Z"),  # still Sunday in UTC
        ("mon 09:00", "2027-03-23T12:00Z", "2027-03-29T07:00:00Z"),  # the clocks go forward
        ("sun 02:30", "2027-03-23T12:00Z", "2027-03-28T01:00:00Z"),  # and skip this time
        ("sun 02:30", "2027-10-26T12:00Z", "2027-10-31T00:30:00Z"),  # this time occurs twice
    ],
)
def test_a_weekly_digest_closes_by_the_users_clock(hub, clock, weekly_at, now, closes_at):
    define(hub, weekly_at=weekly_at)
    clock.move_to(datetime.fromisoformat(now))

    delivery = hub.send("liked", hub.user(timezone="Europe/Madrid"), "sms")

    assert (delivery["reason"], delivery["due_at"]) == ("digest", closes_at)


def test_a_marketing_event_outlasts_the_longest_week(hub, clock):
    hub.catalog(news=everywhere("offers", digest={"weekly_at": "mon 09:00"}))
    clock.move_to(datetime.fromisoformat("2027-10-25T07:01Z"))
    event = hub.post("news", hub.user(timezone="Europe/Madrid"), "email")
    hub.drain()

    clock.move_to(datetime.fromisoformat("2027-11-01T08:00Z"))
    hub.drain()

    assert hub.delivery(event)["status"] == "sent"


@pytest.mark.parametrize("weekly_at", ["09:00", "mon", "mond 09:00", "mon 24:00", 5, ["mon"]])
def test_a_weekly_time_that_cannot_be_read_is_refused(hub, weekly_at):
    with pytest.raises(ConfigError, match="weekly_at: is not a day and a time"):
        define(hub, weekly_at=weekly_at)


def test_a_digest_has_one_schedule(hub):
    with pytest.raises(ConfigError, match="needs either"):
        define(hub, weekly_at="mon 09:00", daily_at="00:00")
