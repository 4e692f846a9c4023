from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.campaigns import background, expansion
from notifyhub.delivery.queue import backpressure, leases
from notifyhub.delivery.send.sender import Sender
from tests.campaigns.desk import Desk


@pytest.fixture(autouse=True)
def _slow_recovery(monkeypatch):
    monkeypatch.setattr(backpressure, "RECOVERY", 3600)
    monkeypatch.setattr(backpressure, "LONGEST_REST", 0.01)


@pytest.mark.parametrize(("wait", "backs_off"), [(0.01, False), (0.5, True)])
def test_an_urgent_message_that_waited_makes_bulk_work_back_off(hub, wait, backs_off):
    with time_machine.travel(timezone.now(), tick=False) as clock:
        hub.post("alert", hub.user(), "push")
        clock.shift(wait)
        hub.drain()
    assert (backpressure.bulk_share().fraction < 0.1) is backs_off


def test_the_longer_and_the_more_the_waits_the_less_is_left_for_bulk_work(redis_client):
    shares = []
    for wait in (0.15, 0.15, 0.3, 5, 5):
        backpressure.report_wait(wait)
        shares.append(round(backpressure.bulk_share().fraction, 2))
    assert shares == [0.73, 0.54, 0.08, 0.02, 0.02]


def test_a_scheduled_message_or_a_bulk_one_that_waited_does_not(hub):
    with time_machine.travel(timezone.now(), tick=False) as clock:
        soon = (timezone.now() + timedelta(seconds=1)).isoformat()
        hub.post("alert", hub.user(), "push", send_at=soon)
        hub.post("offer", hub.user(), "push")
        clock.shift(2)
        hub.drain()
    assert (len(hub.sandbox.messages()), backpressure.bulk_share().fraction) == (2, 1)


def test_bulk_work_that_has_backed_off_goes_on_in_small_batches(hub, monkeypatch):
    desk, chunks, claims = Desk(hub), [], []
    desk.people(30)
    campaign = desk.launch()
    expand, claim = expansion.expand, leases.claim
    monkeypatch.setattr(expansion, "expand", lambda run, n: chunks.append(n) or expand(run, n))
    monkeypatch.setattr(leases, "claim", lambda *a, **k: claims.append(a[2]) or claim(*a, **k))
    backpressure.report_wait(1)

    background.advance()
    desk.work()
    Sender("push.high").run()

    assert desk.counts(campaign) == {"sent": 30}
    assert max(chunks) <= 0.03 * expansion.SMALL_STRETCH
    assert (max(claims[:-1]) <= 15, claims[-1] >= 50) == (True, True)
