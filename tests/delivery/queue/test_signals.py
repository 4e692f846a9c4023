"""A poller hears of each urgent message while traffic is light."""

import time
from contextlib import closing

import pytest

from notifyhub.delivery.queue import poller, polling, signals, wakeups
from notifyhub.delivery.queue.backpressure import Share
from notifyhub.delivery.queue.poller import Poller
from notifyhub.delivery.queue.polling import PollingPolicy
from tests.support.waiting import wait_for


@pytest.fixture(autouse=True)
def no_traffic_yet(monkeypatch):
    monkeypatch.setattr(wakeups, "_traffic", signals.Traffic())


def subscribers(redis_client):
    return redis_client.pubsub_channels("notifyhub:poller:*")


@pytest.mark.parametrize(
    ("type", "queue", "light", "count"),
    [
        ("alert", "email.high", 100, 1),
        ("alert", "email.high", 1, 0),
        ("offer", "email.bulk", 100, 0),
    ],
)
def test_only_an_urgent_message_in_light_traffic_is_signalled(
    hub, redis_client, monkeypatch, type, queue, light, count
):
    monkeypatch.setattr(signals, "LIGHT", light)
    keeper = Poller(queue)
    keeper.register(next_poll_in=60)
    with closing(redis_client.pubsub()) as listener:
        listener.subscribe(keeper.channel)
        wait_for(lambda: listener.get_message(timeout=1))

        hub.post(type, hub.user(), "email")
        redis_client.publish(keeper.channel, "end")

        heard = iter(lambda: listener.get_message(timeout=60)["data"], b"end")
        assert (len(list(heard)), redis_client.llen(queue)) == (count, 0)


@pytest.fixture
def policy(hub, redis_client, monkeypatch):
    """A poller that has just claimed on a signal."""
    monkeypatch.setattr(poller, "GRACE", 600)
    monkeypatch.setattr(polling, "SIGNALLED_FOR", 600)
    policy, now = PollingPolicy("email.high", 500, 60), time.monotonic()
    for _ in range(2):
        policy.note_batch(1, Share(), step_began=now, claimed_at=now, handed_over=False)
    wait_for(lambda: subscribers(redis_client))
    now = time.monotonic()
    hub.post("alert", hub.user(), "email")
    wait_for(lambda: not policy.is_resting(now) and policy.reply_wait == polling.SLICE)
    yield policy, now
    policy.stop()
    wait_for(lambda: not subscribers(redis_client))


def test_a_poller_claims_on_a_signal_and_at_its_interval_and_not_between(hub, policy):
    policy, now = policy
    assert policy.is_resting(now)

    hub.post("alert", hub.user(), "email")
    wait_for(lambda: not policy.is_resting(now))

    assert [policy.is_resting(now + later) for later in (0.001, 1)] == [True, False]


def test_a_poller_whose_subscription_is_lost_goes_on_polling(policy, redis_client):
    policy, now = policy

    redis_client.client_kill_filter(_type="pubsub")

    assert [policy.is_resting(now + later) for later in (1, 2)] == [False, False]
