from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.db.models import Count
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.campaigns import background, expansion, skip_unsent
from notifyhub.campaigns.lists import add_to_list
from notifyhub.campaigns.models import Expansion, RecipientList
from notifyhub.campaigns.pacing import pacer
from notifyhub.delivery.chunks import extraction
from notifyhub.delivery.chunks import leases as chunk_leases
from notifyhub.delivery.history.loading import load
from notifyhub.delivery.history.lookups import content_of
from notifyhub.delivery.models import Chunk, Delivery, Lane, Notification, Run, Tally
from notifyhub.delivery.queue import leases, tick
from notifyhub.delivery.queue.change import Change
from notifyhub.delivery.queue.claims import Claims
from notifyhub.delivery.queue.poller import Poller
from notifyhub.delivery.send.prepare import prepare
from notifyhub.delivery.send.record import record
from notifyhub.delivery.send.sender import Sender
from notifyhub.providers.capacity import Capacity
from tests.campaigns.desk import errors, quiet_now
from tests.support.hub import everywhere
from tests.support.races import at_once


def counted_from_rows():
    return dict(Delivery.history.exclude(run=None).values_list("status").annotate(Count("id")))


def in_chunks():
    return sorted(id for chunk in Chunk.objects.all() for id in chunk.recipients)


def test_a_campaign_reaches_each_address_once_and_finishes(desk, hub):
    two = [{"platform": "apns", "token": "a" * 64}, {"platform": "apns", "token": "b" * 64}]
    full, bare = hub.user(devices=two), hub.user(devices=[], phone=None)
    campaign = desk.launch(type="offer")
    assert campaign["status"] == "running"

    desk.work()

    assert desk.received() == {"a" * 64: 1, "b" * 64: 1, full["email"]: 1, bare["email"]: 1}
    assert desk.get(campaign)["status"] == "finished"
    assert desk.counts(campaign) == {"sent": 4, "skipped": 3}
    [listed] = hub.api("GET", f"/notifications?user_id={bare['id']}").json()["results"]
    assert (listed["campaign"], listed["data"]) == (campaign["id"], {"text": "hi"})
    traced = hub.api("GET", f"/notifications/{listed['id']}").json()
    assert (traced["producer"], traced["data"]) == ("shop", {"text": "hi"})
    push = next(d for d in traced["deliveries"] if d["channel"] == "push")
    assert [(e["status"], e["reason"]) for e in push["events"]] == [("skipped", "no_address")]


def test_it_goes_on_the_bulk_queues_whatever_the_types_priority(desk, hub):
    hub.user()
    desk.launch(type="order")
    desk.work()
    assert set(Delivery.history.values_list("queue", "status")) == {
        (f"{channel}.bulk", "sent") for channel in ("push", "email", "sms")
    }


def test_it_reaches_the_inbox_with_its_types_collapse_key_and_expiry(desk, hub):
    templates = {"en": {"in_app": {"title": "News", "body": "{{ data.text }}"}}}
    own = {"channels": ["in_app"], "collapse_key": "news-{{ data.text }}", "expires_after": "1h"}
    hub.catalog(news={"category": "offers", "templates": templates} | own)
    desk.people(2)
    campaign = desk.launch()
    assert desk.do(campaign, "forecast")["channels"]["in_app"]["send"] == 2
    desk.work()

    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"sent": 2})
    stale_at = Run.objects.get().occurrence + timedelta(hours=1)
    assert set(Notification.objects.values_list("collapse_key", "stale_at")) == {
        ("news-hi", stale_at)
    }


def test_push_reaches_only_the_types_apps(desk, hub):
    hub.catalog(news=everywhere("offers", channels=["push"], apps=["rider"]))
    apps = {"a" * 64: "rider", "b" * 64: "driver"}
    hub.user(devices=[{"platform": "apns", "token": t, "app": app} for t, app in apps.items()])
    desk.launch()
    desk.work()
    assert list(Delivery.history.values_list("address", flat=True)) == ["a" * 64]


def test_each_reader_gets_the_data_of_their_locale_and_the_trace_shows_it(desk):
    people = {name: desk.people(1, locale=name)[0] for name in ("pt-BR", "pt-PT", "fr", "")}
    desk.launch(type="letter", data_by_locale={"pt": {"text": "olá"}, "pt_br": {"text": "oi"}})
    desk.work()

    subjects = {message.to: message.subject for message in desk.hub.sandbox.messages()}
    expected = {"pt-BR": "About oi", "pt-PT": "About olá", "fr": "About hi", "": "About hi"}
    assert {name: subjects[person.email] for name, person in people.items()} == expected
    [traced] = load([Delivery.history.get(address=people["pt-BR"].email).notification_id])
    [delivery] = traced.deliveries.all()
    assert content_of(delivery).fields["subject"] == "About oi"
    assert not Notification.history.exclude(data={}).exists()


def test_no_worker_can_claim_what_the_pacer_has_not_released(desk, hub):
    desk.people(3)
    campaign = desk.launch()
    expansion.expand(Run.objects.get())
    extraction.extract_all([Chunk.objects.get().pk], timezone.now())
    desk.launch()
    expansion.expand(Run.objects.last())
    ids = [str(id) for id in Delivery.objects.values_list("id", flat=True)]
    assert len(ids) == len(in_chunks()) == 3

    Sender("push.bulk").run(ids)

    assert not desk.received()
    assert desk.counts(campaign) == {"queued": 3}


@pytest.mark.parametrize("action", ["pause", "cancel"])
def test_what_was_already_released_is_stopped_too(desk, hub, action, monkeypatch):
    desk.people(5)
    campaign = desk.launch()
    desk.release()
    extraction.extract_all([Chunk.objects.get().pk], timezone.now())
    desk.people(5)
    others = desk.launch()
    desk.release()
    monkeypatch.setattr(skip_unsent, "sweep", lambda run, now: False)

    desk.do(others, action)
    desk.do(campaign, action)
    hub.drain()

    assert not desk.received()
    reason = {"pause": "paused", "cancel": "cancelled"}[action]
    assert set(Delivery.objects.values_list("reason", flat=True)) == {reason}
    assert len(in_chunks()) == 10


def test_resuming_twice_sends_to_exactly_those_who_are_left(desk):
    desk.people(100)
    campaign = desk.launch(rate="200/s")
    desk.step()
    desk.release()
    desk.do(campaign, "pause")
    desk.work()
    before = sum(desk.received().values())
    assert 0 < before < 100
    assert desk.get(campaign)["status"] == "paused"
    assert desk.counts(campaign) == counted_from_rows() | {"queued": len(in_chunks())}
    desk.patch(campaign, rate=None)

    assert [desk.do(campaign, "resume")["status"] for _ in range(2)] == ["running"] * 2
    desk.work()

    assert list(desk.received().values()) == [1] * 100
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"sent": 100})


def test_a_message_held_by_quiet_hours_keeps_the_run_open_and_obeys_a_pause(desk, hub):
    [sleeper] = desk.people(1, **quiet_now())
    campaign = desk.launch(type="letter")
    desk.work()
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("running", {"scheduled": 1})

    desk.do(campaign, "pause")
    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        desk.work()
        assert not desk.received()
        desk.do(campaign, "resume")
        desk.work()
    assert desk.received() == {sleeper.email: 1}


def test_cancelling_skips_held_messages_at_once_and_the_rest_in_the_background(desk, monkeypatch):
    monkeypatch.setattr(skip_unsent, "BATCH", 4)
    desk.people(11, **quiet_now())
    campaign = desk.launch()
    desk.work()

    cancelled = desk.do(campaign, "cancel")

    assert (cancelled["status"], cancelled["counts"]["skipped"]) == ("cancelled", 4)
    desk.work()
    assert desk.counts(campaign) == {"skipped": 11}
    assert set(Delivery.objects.values_list("reason", flat=True)) == {"cancelled"}
    assert Run.objects.get().finished_at
    assert desk.get(campaign)["status"] == "cancelled"


def test_cancelling_ends_the_expansion(desk):
    desk.people(5)
    campaign = desk.launch()
    expansion.expand(Run.objects.get(), 2)
    desk.do(campaign, "cancel")
    desk.work()
    assert desk.counts(campaign) == {"skipped": 2}
    assert Run.objects.get().finished_at


def test_what_a_slow_rate_leaves_expires_together(desk):
    desk.people(30)
    campaign = desk.launch(rate="1/d", expires_at=timezone.now() + timedelta(hours=1))
    desk.step()
    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        desk.work()
    assert desk.counts(campaign) == {"sent": 1, "skipped": 29}
    assert Delivery.history.filter(reason="expired").count() == 29
    assert desk.get(campaign)["status"] == "finished"


def test_a_run_that_has_expired_reads_no_more_of_its_audience(desk):
    desk.people(30)
    campaign = desk.launch(expires_at=timezone.now() + timedelta(hours=1))
    expansion.expand(Run.objects.get(), 5)
    with time_machine.travel(timezone.now() + timedelta(hours=2)):
        desk.work()
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"skipped": 5})


def test_a_retry_returns_to_the_pacer_and_keeps_the_run_open(desk, hub):
    [person] = desk.people(1)
    hub.sandbox.fail("sendgrid", status=503)
    campaign = desk.launch(type="letter")
    desk.work()
    hub.hurry()
    hub.drain()
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("running", {"scheduled": 1})

    desk.work()

    assert desk.received() == {person.email: 1}
    assert desk.get(campaign)["status"] == "finished"


def test_replaying_its_dead_letters_reopens_a_finished_campaign(desk, hub):
    hub.catalog(letter=everywhere("offers", channels=["email"], retry={"attempts": 1}))
    [person] = desk.people(1)
    hub.sandbox.fail("sendgrid", status=503)
    campaign, other = desk.launch(type="letter"), desk.draft()
    desk.work()
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"dead": 1})
    assert not hub.api("GET", f"/dead-letters?campaign={other['id']}").json()["results"]

    hub.api("POST", "/dead-letters/replay", {"filter": {"campaign": campaign["id"]}})
    pacer.review_runs(timezone.now())

    assert desk.get(campaign)["status"] == "running"
    desk.work()
    assert desk.received() == {person.email: 1}
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"sent": 1})


def test_counts_follow_a_claim_and_a_lost_lease(desk, hub):
    desk.people(3)
    campaign = desk.launch()
    desk.release()
    chunk_leases.claim("push.bulk", 2, timezone.now(), {})
    assert desk.counts(campaign) == {"sending": 2, "queued": 1}
    hub.hurry()
    tick.tick()
    assert desk.counts(campaign) == {"queued": 3}
    assert list(Delivery.objects.values_list("lost_leases", flat=True)) == [1, 1]
    desk.work()
    assert desk.counts(campaign) == {"sent": 3}
    assert not Tally.objects.exists()


def test_a_push_whose_workers_keep_dying_still_passes_through_the_pacer(desk, hub):
    desk.people(1)
    campaign = desk.launch()
    desk.release()
    extraction.extract_all([Chunk.objects.get().pk], timezone.now())
    leases.claim("push.bulk", [], 1, timezone.now())
    Delivery.objects.update(lost_leases=1, started_at=timezone.now(), provider="apns")
    hub.hurry()
    leases.recover(timezone.now())
    assert not leases.claim("push.bulk", [], 1, timezone.now())

    desk.release()
    assert Delivery.objects.get().lane == Lane.SUSPECT
    desk.work()

    assert desk.counts(campaign) == {"sent": 1}


def test_a_cap_is_shared_between_a_campaign_and_the_api(desk, hub):
    hub.catalog({"caps": [{"kind": "marketing", "limit": 2, "per": "24h"}]})
    busy, fresh = hub.user(), hub.user()
    for _ in range(2):
        hub.send("news", busy)
    campaign = desk.launch()
    desk.work()

    assert desk.counts(campaign) == {"sent": 1, "skipped": 1}
    assert Delivery.history.get(reason="frequency_cap").address == busy["devices"][0]["token"]
    assert [hub.send("news", fresh)["reason"] for _ in range(2)] == [None, "frequency_cap"]
    assert hub.send("alert", busy, "push")["status"] == "sent"


def test_an_opt_out_or_erasure_after_expansion_holds(desk, hub):
    leaving, erased = desk.people(2)
    campaign = desk.launch()
    desk.release()
    choice = {"categories": {"offers": {"push": False}}}
    hub.api("PATCH", f"/users/{leaving.external_id}/preferences", choice)
    hub.api("DELETE", f"/users/{erased.external_id}")
    desk.work()
    assert not desk.received()
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {"skipped": 2})


def test_a_stretch_that_fails_leaves_nothing_and_is_written_again(desk, monkeypatch):
    people = desk.people(7)
    desk.launch()
    run = Run.objects.get()
    expansion.expand(run, 3)
    with monkeypatch.context() as crash:
        crash.setattr(Expansion, "save", lambda *args, **kwargs: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            expansion.expand(run, 3)
    desk.people(1)  # too late for this run
    while expansion.expand(run, 3):
        pass

    assert in_chunks() == [person.pk for person in people]


def test_two_workers_that_expand_at_once_write_each_person_once(desk):
    people = desk.people(40)
    desk.launch()
    run = Run.objects.get()

    def expand():
        for _ in range(20):
            expansion.expand(run, 2)

    at_once(expand, expand)
    expand()

    assert in_chunks() == [person.pk for person in people]


def test_a_sparse_audience_is_found_across_empty_stretches(desk, monkeypatch):
    monkeypatch.setattr(expansion, "SPAN", 3)
    connection.cursor().execute("ALTER SEQUENCE preferences_recipient_id_seq RESTART")
    people = desk.people(20)
    add_to_list("few", [people[1].pk, people[18].pk])
    desk.launch(type="letter", audience={"list": "few"})
    desk.work()
    assert desk.received() == {people[1].email: 1, people[18].email: 1}


def test_the_pacer_expands_by_itself_while_background_workers_are_busy(desk, hub):
    desk.people(3)
    campaign = desk.launch()
    for _ in range(2):
        pacer.step(desk.holder)
    hub.drain()
    assert desk.counts(campaign) == {"sent": 3}


def test_an_empty_audience_finishes(desk):
    campaign = desk.launch()
    desk.work()
    assert (desk.get(campaign)["status"], desk.counts(campaign)) == ("finished", {})


def test_a_run_whose_list_is_deleted_pauses_and_says_why(desk):
    add_to_list("gone", [person.pk for person in desk.people(2)])
    campaign = desk.launch(audience={"list": "gone"})
    RecipientList.objects.all().delete()
    desk.work()
    shown = desk.get(campaign)
    assert shown["status"] == "paused"
    assert 'no list called "gone"' in shown["status_detail"]


def test_cancelling_makes_no_query_for_each_message(desk):
    def queries(people):
        desk.people(people)
        campaign = desk.launch()
        background.advance()
        with CaptureQueriesContext(connection) as captured:
            assert desk.do(campaign, "cancel")["counts"]["skipped"] >= people
        return len(captured)

    assert queries(2) >= queries(30)


def test_sending_a_chunk_makes_no_query_for_each_person(desk):
    def queries(people):
        desk.people(people)
        desk.launch()
        desk.release()
        now = timezone.now()
        with CaptureQueriesContext(connection) as captured:
            capacity = Capacity("push", {}, 500, now, urgent=False)
            claimed = Claims("push.bulk").next(capacity, now)
            attempts = prepare(claimed, capacity, 1, now).attempts
            chunk_leases.start(claimed[0].plan, attempts, [], (), now)
            record([Change(attempt.job.delivery, "sent") for attempt in attempts], now)
        assert len(attempts) >= people
        return len(captured)

    assert queries(2) >= queries(30)


def test_notifications_are_listed_and_cancelled_by_campaign(desk, hub):
    desk.people(3)
    first, second = desk.launch(), desk.launch()
    desk.release()
    page = hub.api("GET", f"/notifications?campaign={first['id']}&limit=2").json()
    assert [n["campaign"] for n in page["results"]] == [first["id"]] * 2
    assert page["next"]

    reply = hub.api("POST", "/notifications/cancel", {"filter": {"campaign": second["id"]}})

    assert reply.json() == {"cancelled": 3}
    desk.work()
    assert (desk.counts(first), desk.counts(second)) == ({"sent": 3}, {"skipped": 3})
    assert "campaign" in errors(hub.api("GET", "/notifications?campaign=spring"))


@pytest.mark.parametrize(("urgent_flow", "sizes"), [(False, [5]), (True, [2, 2, 1])])
def test_expansion_takes_small_stretches_while_urgent_messages_flow(
    desk, monkeypatch, urgent_flow, sizes
):
    monkeypatch.setattr(expansion, "SMALL_STRETCH", 2)
    desk.people(5)
    desk.launch()
    if urgent_flow:
        Poller("sms.high").register(next_poll_in=60)
    background.advance()
    assert list(Chunk.objects.order_by("id").values_list("size", flat=True)) == sizes
