from django.db import connection
from django.test.utils import CaptureQueriesContext

from notifyhub.catalog import publishing
from notifyhub.core.configfile import Document
from notifyhub.delivery.history.lookups import content_of
from notifyhub.delivery.intake.test_sends import send_test
from notifyhub.delivery.models import Delivery
from tests.support.hub import everywhere


def send_draft(hub, key, user, **channels):
    draft = publishing.draft(key, Document(data={"en": channels}), author="kim")
    accepted = send_test(draft, user["id"], {"text": "sample"}, channels=list(channels))
    hub.drain()
    return hub.deliveries({"id": accepted.notification.id})


def test_a_draft_goes_in_todays_layout_while_others_get_the_published_version(hub):
    hub.catalog({"layouts": {"plain": "<div>Shop: {{ content }}</div>"}})
    user = hub.user()
    real = hub.post("offer", user, "email")
    email = {"subject": "Draft {{ data.text }}", "html": "<p>New</p>", "layout": "plain"}
    [test] = send_draft(hub, "offer", user, email=email)
    assert (test["status"], test["template_version"]) == ("sent", 2)
    shown = content_of(Delivery.objects.get(pk=test["id"]))
    assert "Shop: <p>New</p>" in shown.fields["html"]
    assert hub.delivery(real)["template_version"] == 1
    assert {message.subject for message in hub.sandbox.messages()} == {"About hi", "Draft sample"}


def test_consent_holds_for_a_test(hub):
    [test] = send_draft(hub, "offer", hub.user(), sms={"body": "Draft"})
    assert (test["status"], test["reason"]) == ("skipped", "opted_out")


def test_a_test_neither_joins_nor_replaces_nor_silences_real_messages(hub):
    hub.catalog(
        likes=everywhere("orders", channels=["sms"], digest={"window": "1h"}),
        ride=everywhere("orders", channels=["sms"], collapse_key="ride", cooldown="1h"),
    )
    user = hub.user()
    [test] = send_draft(hub, "likes", user, sms={"body": "{{ digest.count }} like"})
    assert (test["status"], test["content"]["body"]) == ("sent", "1 like")
    assert send_draft(hub, "ride", user, sms={"body": "Before"})[0]["status"] == "sent"
    assert hub.send("ride", user)["status"] == "sent"
    assert send_draft(hub, "ride", user, sms={"body": "After"})[0]["status"] == "sent"


def test_a_batch_reads_the_tested_version_once(hub):
    draft = publishing.draft("order", Document(data={"en": {"sms": {"body": "New"}}}), author="kim")
    for _ in range(3):
        send_test(draft, hub.user()["id"], {"text": "sample"}, channels=["sms"])
    with CaptureQueriesContext(connection) as made:
        hub.drain()
    by_id = f'"templates_templateversion"."id" = {draft.pk} '
    assert sum(by_id in query["sql"] for query in made) == 1
    assert [message.body for message in hub.sandbox.messages()] == ["New"] * 3
