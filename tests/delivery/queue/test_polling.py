import time

import pytest

from notifyhub.delivery.queue import polling
from notifyhub.delivery.queue.backpressure import Share
from notifyhub.delivery.queue.polling import PollingPolicy


def after_batch(monkeypatch, queue, size, seconds):
    policy, now = PollingPolicy(queue, 500, slow_batch=2.5), time.monotonic()
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: now + seconds)
        policy.note_batch(size, Share(), step_began=now, claimed_at=now, handed_over=True)
    return policy


@pytest.mark.parametrize(
    ("queue", "size", "seconds", "next_size"),
    [
        ("push.high", 500, 0.15, 100),
        ("push.high", 500, 0.01, 500),
        ("push.high", 500, 2, 50),
        ("push.high", 3, 0.15, 500),  # a small batch's time is all round trips
        ("push.bulk", 500, 0.15, 500),
    ],
)
def test_a_high_queues_batches_are_kept_short(monkeypatch, queue, size, seconds, next_size):
    assert after_batch(monkeypatch, queue, size, seconds).batch_size == next_size


def test_an_urgent_sender_with_a_backlog_claims_again_without_waiting_for_replies(monkeypatch):
    waits = [after_batch(monkeypatch, "push.high", size, 0.01).reply_wait for size in (500, 499)]

    assert waits == [polling.SLICE, 0.025]
