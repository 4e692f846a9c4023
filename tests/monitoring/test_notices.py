import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook

from notifyhub.monitoring import alerts, notices
from notifyhub.monitoring.dispatching import Dispatcher
from notifyhub.monitoring.models import Alert, Notice
from notifyhub.monitoring.watcher import Watcher
from notifyhub.providers import breaker
from notifyhub.providers.outcomes import Outcome, Result
from tests.monitoring.conftest import SECRET

STARTED = ("started", "breaker_open", "twilio")
CLEARED = ("cleared", "breaker_open", "twilio")


def trip(name="twilio", code="503"):
    breaker.failed(name, [], Outcome(Result.MISCONFIGURED, code), timezone.now())


def mend():
    breaker.succeeded(["twilio"])


def test_the_webhook_is_signed_and_pairs_the_start_with_the_end(watching, receiver):
    trip()
    watching.after(20)
    mend()
    watching.after(30)
    start, end = (Webhook(SECRET).verify(body, headers) for _, headers, body in receiver.requests)
    assert start["data"]["title"] == "A provider is out of service: twilio"
    assert (start["timestamp"], start["data"]["cleared_at"]) == (start["data"]["started_at"], None)
    assert end["data"] == start["data"] | {"cleared_at": end["timestamp"]}


def test_slack_gets_text_in_which_a_vendors_words_mention_nobody(watching, receiver):
    watching.configure(webhook_url="", webhook_secret="", slack_url=receiver.url)
    trip(code="<!channel>")
    watching.after(20)
    [message] = receiver.taken()
    assert message["text"].startswith("[NotifyHub alert] A provider is out of service: twilio\n")
    assert "&lt;!channel&gt;" in message["text"]


def test_each_address_gets_an_email_at_the_start_and_at_the_end(hub, watching):
    watching.configure(email="ops@example.com, oncall@example.com,")
    trip()
    watching.after(20)
    mend()
    watching.after(30)
    for address in ("ops@example.com", "oncall@example.com"):
        assert [message.subject for message in hub.sandbox.messages(to=address)] == [
            "[NotifyHub alert] A provider is out of service: twilio",
            "[NotifyHub cleared] A provider is out of service: twilio",
        ]


def test_email_tries_each_provider_and_those_known_to_be_down_last(hub, watching):
    hub.providers("sendgrid", "smtp", "twilio")
    watching.configure(email="ops@example.com")
    hub.sandbox.outage("sendgrid")
    trip()
    watching.after(20)
    trip("sendgrid")
    watching.after(20)
    assert [message.vendor for message in hub.sandbox.messages()] == ["smtp", "smtp"]
    assert len(hub.sandbox.requests("sendgrid")) == 1


def test_a_destination_that_was_down_hears_everything_once_and_in_order(hub, watching, receiver):
    watching.configure(email="ops@example.com")
    receiver.status = 503
    for change in (trip, mend, trip):
        change()
        watching.after(30)
    assert len(hub.sandbox.messages()) == 3
    receiver.status = 200
    assert watching.after(60) == watching.after(60) == [STARTED, CLEARED, STARTED]
    assert len({headers["webhook-id"] for _, headers, _ in receiver.requests}) == 3


def test_trouble_that_comes_and_goes_is_one_alert(watching):
    watching.configure(breaker_after="0s")
    for change in (trip, mend, trip, mend, trip):
        change()
        watching.after(10)
    assert watching.told() == [STARTED]


def test_many_watchers_tell_once(watching):
    barrier = threading.Barrier(6)

    def watch(_):
        barrier.wait()
        Watcher().look(watching.config)
        connection.close()

    for change in (trip, mend):
        change()
        watching.clock.shift(31 if change is mend else 20)
        with ThreadPoolExecutor(barrier.parties) as pool:
            list(pool.map(watch, range(barrier.parties)))
    assert watching.told() == [STARTED, CLEARED]


def test_no_transaction_is_open_while_a_destination_is_called(watching, receiver):
    database, idle = connection.connection, []
    receiver.on_request = lambda: idle.append(database.get_transaction_status() == 0)
    trip()
    watching.after(20)
    assert idle == [True]


def test_a_notice_whose_process_died_is_sent_when_its_lease_ends(watching):
    trip()
    watching.clock.shift(20)
    alerts.look(watching.config, ["webhook"], timezone.now())

    def die(notice):
        raise SystemExit

    with pytest.raises(SystemExit):
        Dispatcher(notices.StoredNotices()).run({"webhook": die})
    assert watching.after(60) == []
    assert watching.after(61) == [STARTED]


def test_alerts_go_out_while_redis_is_frozen(watching, redis_client):
    trip()
    redis_client.client_pause(60_000, all=False)
    try:
        assert watching.after(20) == [STARTED]
    finally:
        redis_client.client_unpause()


def test_a_destination_added_during_an_alert_hears_of_it(hub, watching):
    trip()
    watching.after(20)
    watching.configure(email="ops@example.com")
    assert watching.after(5) == [STARTED]
    assert len(hub.sandbox.messages(to="ops@example.com")) == 1


def test_cleared_alerts_are_forgotten_after_a_week(watching):
    trip()
    watching.after(20)
    mend()
    watching.after(30)
    watching.after(8 * 24 * 3600)
    assert (Alert.objects.count(), Notice.objects.count()) == (0, 0)


def command(action):
    output = io.StringIO()
    call_command("alerts", action, stdout=output)
    return output.getvalue()


def test_the_list_shows_who_has_not_been_reached_and_no_url(watching, receiver, caplog):
    assert command("list") == "No alert is open.\n"
    receiver.status = 404
    trip()
    watching.after(20)
    listed = command("list")
    assert "A provider is out of service: twilio" in listed
    assert "Has not reached webhook: it answered 404" in listed
    assert "hidden-path" not in listed + caplog.text


def test_a_test_alert_says_which_destinations_work(hub, receiver, monkeypatch):
    with pytest.raises(CommandError, match="Set NOTIFYHUB_ALERT_WEBHOOK_URL"):
        command("test")
    monkeypatch.setenv("NOTIFYHUB_ALERT_SLACK_URL", receiver.url)
    assert command("test") == "Reached slack.\n"
    monkeypatch.setenv("NOTIFYHUB_ALERT_EMAIL", "ops@example.com")
    hub.providers("twilio")
    with pytest.raises(CommandError, match=r"ops@example\.com: the providers file has no email"):
        command("test")
