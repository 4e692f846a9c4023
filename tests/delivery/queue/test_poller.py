"""A stream of messages needs no task for each, and none of them is left behind."""

import json
from base64 import b64decode
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.delivery.models import Delivery
from notifyhub.delivery.queue import leases, poller
from notifyhub.delivery.queue.poller import Poller
from notifyhub.delivery.send.sender import Sender

QUEUE = "email.high"


@pytest.fixture
def after_each_claim(monkeypatch):
    """Has a function called with what was claimed, so that a test can post at that moment."""

    def watch(react):
        claim = leases.claim

        def watched(*args, **kwargs):
            react(claimed := claim(*args, **kwargs))
            return claimed

        monkeypatch.setattr(leases, "claim", watched)

    return watch


def tasks(redis_client):
    """The ids that each task on the queue names, oldest first."""
    bodies = [json.loads(task)["body"] for task in redis_client.lrange(QUEUE, 0, -1)]
    return [json.loads(b64decode(body))[0][0] for body in reversed(bodies)]


def test_no_task_is_published_while_a_sender_looks_out(hub, redis_client):
    user, keeper = hub.user(), Poller(QUEUE)
    keeper.register(next_poll_in=60)
    hub.post("alert", user, "email")
    assert tasks(redis_client) == []

    keeper.unregister()
    posted = hub.post("alert", user, "email")
    assert tasks(redis_client) == [[posted["deliveries"][0]["id"]]]


def test_there_is_one_poller_at_a_time_and_only_it_can_leave(redis_client):
    first, second = Poller(QUEUE), Poller(QUEUE)
    first.register(next_poll_in=60)
    second.register(next_poll_in=60)
    assert (first.held_by_other, second.held_by_other) == (False, True)
    second.unregister()
    assert poller.has_poller(QUEUE)
    assert not poller.has_poller("email.bulk")


def test_a_lone_message_keeps_no_sender_waiting(hub, after_each_claim):
    hub.post("alert", hub.user(), "email")
    kept = []
    after_each_claim(lambda _: kept.append(poller.has_poller(QUEUE)))
    Sender(QUEUE).run()
    assert kept
    assert not any(kept)


def test_a_message_that_comes_just_after_an_empty_claim_is_sent_by_the_poller(
    hub, after_each_claim, redis_client, monkeypatch
):
    monkeypatch.setattr(poller, "GRACE", 2)
    user, claims = hub.user(), []

    def post(claimed):
        claims.append(len(claimed))
        all_sent = not Delivery.objects.exclude(status="sent").exists()
        if claims == [1] or (all_sent and sum(claims) == 2):
            redis_client.delete(QUEUE)
            hub.post("alert", user, "email")

    hub.post("alert", user, "email")
    after_each_claim(post)
    Sender(QUEUE).run()

    assert list(Delivery.objects.values_list("status", flat=True)) == ["sent"] * 3
    assert tasks(redis_client) == []
    assert not poller.has_poller(QUEUE)


def test_a_poller_that_must_stop_hands_over_to_a_task(
    hub, after_each_claim, redis_client, monkeypatch
):
    monkeypatch.setattr(poller, "GRACE", 60)
    user = hub.user()
    hub.post("alert", user, "email")
    after_each_claim(lambda _: (hub.post("alert", user, "email"), redis_client.delete(QUEUE)))
    Sender(QUEUE, stopping=lambda: poller.has_poller(QUEUE)).run()

    assert not poller.has_poller(QUEUE)
    assert tasks(redis_client) == [[]]


def test_a_host_whose_clock_is_ahead_of_the_pollers_still_names_its_messages(hub, redis_client):
    user = hub.user()
    Poller(QUEUE).register(next_poll_in=60)
    with time_machine.travel(timezone.now() + timedelta(seconds=90)):
        posted = hub.post("alert", user, "email")
    assert tasks(redis_client) == [[posted["deliveries"][0]["id"]]]


def test_a_poller_wakes_another_sender_each_time_that_its_window_fills(hub, monkeypatch):
    monkeypatch.setattr("channels_email.sendgrid.SendGrid.window", 2)
    monkeypatch.setattr("notifyhub.delivery.queue.signals.LIGHT", 0)  # so that every step claims
    user, sender, woken = hub.user(), Sender(QUEUE), []
    monkeypatch.setattr("notifyhub.delivery.send.sender.wake", woken.append)
    for count in (1, 1, 2, 1, 2):
        for _ in range(count):
            hub.post("alert", user, "email")
        sender._step(claim=True)
        while sender._busy:
            sender._step(claim=False)
    assert woken == [QUEUE, QUEUE]
