import random
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.catalog.current import current_catalog
from notifyhub.delivery import rules
from notifyhub.delivery.models import CapUse
from notifyhub.delivery.queue import leases
from notifyhub.delivery.send.jobs import load_notifications, make_jobs
from notifyhub.providers.models import ProviderState
from tests.support.hub import everywhere
from tests.support.races import at_once


def cap(hub, *caps, **types):
    hub.catalog({"caps": list(caps)}, **types)


def reason(hub, type, user, channel="email"):
    return hub.send(type, user, channel)["reason"]


def test_a_cap_counts_notifications_across_producers_and_spares_other_kinds(hub):
    from notifyhub.producers.keys import create_key

    cap(hub, {"kind": "marketing", "channel": "push", "limit": 2, "per": "24h"})
    user = hub.user(devices=[{"platform": "apns", "token": t} for t in ("aa", "bb")])
    hub.send("offer", user)
    hub.key = create_key("other")

    second, third, alert = (hub.post(type, user) for type in ("offer", "offer", "alert"))
    hub.drain()

    assert hub.standing(second)[:3] == hub.standing(alert)[:3] == [("sent", None)] * 3
    assert hub.standing(third)[:3] == [("skipped", "frequency_cap")] * 2 + [("sent", None)]
    assert reason(hub, "offer", hub.user(), "push") is None


def test_a_cap_of_three_a_week_frees_after_one_week(hub):
    cap(hub, {"category": "offers", "limit": 3, "per": "7d"})
    user = hub.user()
    with time_machine.travel(timezone.now(), tick=False) as clock:
        assert [reason(hub, "offer", user) for _ in range(4)] == [None] * 3 + ["frequency_cap"]
        clock.shift(timedelta(days=7, seconds=-1))
        assert reason(hub, "offer", user) == "frequency_cap"
        clock.shift(1)
        assert reason(hub, "offer", user) is None


def test_a_message_that_never_left_frees_its_place_and_a_retry_keeps_it(hub):
    cap(hub, {"type": "order", "limit": 1, "per": "1h"})
    user = hub.user()
    hub.sandbox.fail("sendgrid", status=413)
    hub.sandbox.fail("sendgrid", status=503)
    with time_machine.travel(timezone.now(), tick=False):
        assert [reason(hub, "order", user) for _ in range(3)] == [
            "rejected",
            "retry",
            "frequency_cap",
        ]

    hub.hurry()
    hub.drain()

    assert len(hub.sandbox.messages()) == 1


def test_a_replayed_letter_whose_place_has_gone_is_capped(hub):
    once = everywhere("orders", retry={"attempts": 1})
    cap(hub, {"type": "order", "limit": 1, "per": "1h"}, order=once)
    user = hub.user()
    hub.sandbox.fail("sendgrid", status=503)
    assert [reason(hub, "order", user) for _ in range(2)] == ["retries_exhausted", None]

    hub.api("POST", "/dead-letters/replay", {"filter": {}})
    hub.drain()

    assert len(hub.sandbox.messages()) == 1


def test_twenty_workers_at_once_let_exactly_the_limit_through(hub):
    cap(hub, {"kind": "marketing", "limit": 2, "per": "1h"})
    users = [hub.user() for _ in range(3)]
    for user in users * 20:
        hub.post("offer", user, "email")

    def worker():
        now = timezone.now()
        claimed = leases.claim("email.bulk", [], 3, now)
        load_notifications(claimed)
        jobs = make_jobs(claimed, current_catalog(), now)
        random.shuffle(jobs)
        stopped = rules.decide(jobs)
        return [job.address for job in jobs if job not in stopped]

    through = [address for addresses in at_once(*[worker] * 20) for address in addresses]

    assert sorted(through) == sorted(user["email"] for user in users * 2)


def test_overlapping_caps_agree_with_a_plain_count_over_a_seeded_history(hub):
    caps = [
        {"kind": "marketing", "limit": 2, "per": "60m"},
        {"type": "offer", "channel": "email", "limit": 3, "per": "240m"},
    ]
    cap(hub, *caps, news=everywhere("offers"))
    rng, users, history = random.Random(3), [hub.user(), hub.user()], []
    minute = 0
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for _ in range(60):
            step = rng.choice([0, 5, 15, 30])
            minute += step
            clock.shift(timedelta(minutes=step))
            user, type = rng.choice(users), rng.choice(["offer", "offer", "news"])
            theirs = [(minute - at, sent) for at, to, sent in history if to is user]
            fits = sum(age < 60 for age, _ in theirs) < 2 and (
                type != "offer" or sum(age < 240 and sent == type for age, sent in theirs) < 3
            )
            assert reason(hub, type, user) == (None if fits else "frequency_cap")
            history += [(minute, user, type)] * fits
    assert 15 < len(history) < 50


@pytest.mark.parametrize("fault", [{"status": 429}, {"status": 401}])
def test_a_message_that_waits_for_a_provider_holds_no_place(hub, fault):
    cap(hub, {"kind": "marketing", "limit": 2, "per": "1h"})
    user = hub.user()
    hub.sandbox.fail("sendgrid", **fault)
    with time_machine.travel(timezone.now(), tick=False):
        waiting = [hub.send("offer", user, "email")["status"] for _ in range(3)]
        assert (waiting, CapUse.objects.count()) == (["scheduled"] * 3, 0)
        assert [reason(hub, "offer", user, "push") for _ in range(2)] == [None, None]

    ProviderState.objects.all().delete()
    hub.hurry()
    hub.drain()

    assert len(hub.sandbox.messages()) == 2


def test_one_that_may_have_arrived_keeps_its_place_while_it_waits(hub):
    cap(hub, {"kind": "marketing", "limit": 1, "per": "1h"})
    user = hub.user()
    hub.sandbox.fail("apns", mode="accept_then_drop")
    hub.sandbox.fail("apns", error="InvalidProviderToken")
    with time_machine.travel(timezone.now(), tick=False):
        assert reason(hub, "offer", user, "push") == "provider_down"
        assert reason(hub, "offer", user) == "frequency_cap"
