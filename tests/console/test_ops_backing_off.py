import pytest

from notifyhub.core import broker
from notifyhub.delivery.queue import backpressure


@pytest.fixture
def calm(hub):
    """Redis outlives a test, and an earlier one may have been slow."""

    def forget():
        with broker.redis_client() as redis:
            redis.delete(backpressure.KEY)

    forget()
    yield
    forget()


def test_ops_see_that_bulk_work_backs_off_and_since_when(hub, member, calm, monkeypatch):
    monkeypatch.setattr(backpressure, "RECOVERY", 600)
    ops = member("Ops")

    def scrape():
        return hub.client.get("/metrics", headers={"Authorization": f"Bearer {hub.key}"}).text

    assert "backing off" not in ops.text("/admin/")
    assert "notifyhub_bulk_share 1.0" in scrape()

    backpressure.report_wait(1)
    since = backpressure.backing_off_since()
    backpressure.report_wait(1)

    assert "Bulk work is backing off" in ops.text("/admin/")
    assert "notifyhub_bulk_share 0.0" in scrape()
    assert backpressure.backing_off_since() == since
