from datetime import timedelta

import psycopg2
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifyhub.core.ids import new_id
from notifyhub.delivery.models import Delivery
from notifyhub.delivery.operations import dead_letters
from notifyhub.monitoring.findings import findings
from notifyhub.providers import breaker
from notifyhub.providers.outcomes import Outcome, Result
from tests.campaigns.desk import Desk, quiet_now
from tests.support.waiting import wait_for


def bury(count, reason="retries_exhausted"):
    Delivery.objects.bulk_create(
        Delivery(
            notification_id=new_id(),
            channel="sms",
            queue="sms.bulk",
            status="dead",
            reason=reason,
            due_at=timezone.now(),
        )
        for _ in range(count)
    )


def test_depth_alerts_at_its_threshold_and_clears_when_the_queue_is_emptied(watching):
    watching.configure(dead_depth=3)
    bury(2)
    assert watching.after(5) == []
    bury(1, "render_error")
    assert watching.after(5) == [("started", "dead_letter_depth", None)]
    detail = watching.receiver.taken()[0]["data"]["detail"]
    assert detail == "The dead-letter queue holds 3 (2 retries_exhausted, 1 render_error)."
    dead_letters.discard({}, "a test")
    assert watching.after(30)[1:] == [("cleared", "dead_letter_depth", None)]


def test_one_dead_letter_alerts_once_it_is_old(watching):
    bury(1)
    assert watching.after(3500) == []
    assert watching.after(101) == [("started", "dead_letter_age", None)]


def test_a_deep_queue_is_not_read_to_the_end(watching):
    bury(1200)
    with CaptureQueriesContext(connection) as queries:
        [depth, _] = findings(watching.config, timezone.now())
    assert "holds 1,000 or more" in depth.detail
    assert all("LIMIT" in q["sql"] for q in queries if "queue_delivery" in q["sql"])


def test_an_outage_alerts_and_clears_when_the_provider_is_back(hub, watching):
    hub.sandbox.outage("twilio")
    for _ in range(breaker.TRIP_AT):
        hub.post("order", hub.user(), "sms")
    hub.drain()
    assert watching.after(5) == []
    assert watching.after(11) == [("started", "breaker_open", "twilio")]
    hub.sandbox.clear_faults()
    hub.send("order", hub.user(), "sms")
    assert watching.after(30)[1:] == [("cleared", "breaker_open", "twilio")]


def test_a_refused_key_alerts_at_once_and_clears_when_it_has_not_recurred(hub, watching):
    watching.configure(breaker_after="1d", stall_after="1d")
    hub.sandbox.fail("sendgrid", error="invalid_key")
    hub.send("order", hub.user(), "email")
    assert watching.after(0) == [("started", "configuration_error", "sendgrid")]
    assert len(watching.after(14 * 60)) == 1
    assert watching.after(2 * 60)[1:] == [("cleared", "configuration_error", "sendgrid")]


def test_a_provider_that_was_removed_from_the_file_stops_alerting(hub, watching):
    breaker.failed("twilio", [], Outcome(Result.MISCONFIGURED, "503"), timezone.now())
    watching.after(20)
    hub.providers("vonage")
    assert watching.after(30)[1:] == [("cleared", "breaker_open", "twilio")]


def test_a_high_queue_that_nobody_drains_alerts_but_bulk_and_later_work_do_not(hub, watching):
    user = hub.user()
    hub.post("alert", user, "sms")
    hub.post("offer", user, "email")
    hub.post("alert", user, "push", send_at=(timezone.now() + timedelta(hours=1)).isoformat())
    assert watching.after(0) == watching.after(55) == []
    assert watching.after(10) == [("started", "queue_stalled", "sms.high")]
    Delivery.objects.filter(queue="sms.high").update(status="sent")
    assert watching.after(30)[1:] == [("cleared", "queue_stalled", "sms.high")]


def test_a_silent_beat_alerts_and_clears_when_it_is_heard(watching):
    watching.after(0)
    assert watching.after(55, beat=False) == []
    assert watching.after(10, beat=False) == [("started", "beat_silent", None)]
    assert watching.after(30)[1:] == [("cleared", "beat_silent", None)]


def test_a_beat_that_never_started_alerts(watching):
    assert watching.after(0, beat=False) == watching.after(55, beat=False) == []
    assert watching.after(10, beat=False) == [("started", "beat_silent", None)]


def test_beat_gets_time_to_start_after_everything_was_down(watching):
    watching.after(0)
    assert watching.after(3600, beat=False) == []
    assert watching.after(10) == []


def test_a_break_in_the_watch_does_not_clear_what_is_still_wrong(watching):
    for seconds in (0, 55, 10, 3600, 40):
        watching.after(seconds, beat=False)
    assert watching.told() == [("started", "beat_silent", None)]


def test_in_the_real_stack_the_web_process_watches_and_beat_is_heard(stack):
    def both_are_fresh():
        cursor.execute(
            "SELECT FROM monitoring_watch, monitoring_heartbeat"
            " WHERE least(looked_at, at) > now() - interval '15s'"
        )
        return cursor.rowcount

    database = psycopg2.connect(stack.env["DATABASE_URL"])
    database.autocommit = True
    with database.cursor() as cursor:
        assert wait_for(both_are_fresh, timeout=60) == 1
    database.close()


def test_a_campaign_that_its_guard_paused_alerts_until_it_is_resumed(watching, hub):
    desk = Desk(hub)
    desk.people(25)
    desk.people(5, **quiet_now())  # so that the run is still open when the bounces come
    hub.sandbox.fate(None, "bounce")
    campaign = desk.launch(type="letter", guard={"min_sent": 10})
    desk.do(desk.launch(), "pause")
    desk.step()
    hub.receipts(until=lambda: desk.get(campaign)["engagement"]["bounced"] == 25)
    desk.step()

    assert watching.after(1) == [("started", "campaign_halted", campaign["id"])]
    assert "25 bounced" in watching.receiver.taken()[0]["data"]["detail"]
    desk.do(campaign, "resume")
    assert watching.after(31)[1:] == [("cleared", "campaign_halted", campaign["id"])]


def test_an_archiver_that_has_fallen_behind_alerts_until_it_catches_up(hub, watching, metric):
    watching.configure(archive_after="100s")
    hub.send("order", hub.user(), "push")
    assert metric("archive_age_seconds") == 0

    assert watching.after(0) == watching.after(40) == watching.after(40) == []
    assert watching.after(40) == [("started", "archive_behind", None)]
    assert 110 <= metric("archive_age_seconds") < 600

    hub.archive()
    assert metric("archive_age_seconds") == 0
    assert watching.after(30)[1:] == [("cleared", "archive_behind", None)]
