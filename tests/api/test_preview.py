from datetime import timedelta

from django.apps import apps
from django.utils import timezone

from tests.support.hub import everywhere


def preview(hub, type, **fields):
    body = {"type": type, "user_id": "a", "data": {"text": "hi"}} | fields
    response = hub.api("POST", "/notifications/preview", body)
    assert response.status_code == 200, response.json()
    return {entry["channel"]: entry for entry in response.json()["deliveries"]}


def test_it_shows_what_is_then_sent(hub):
    user = hub.user("a", preferences={"categories": {"orders": {"email": False}}})
    data = {"text": "a" * 153 + "€"}

    shown = preview(hub, "order", data=data)
    hub.send("order", user, data=data)

    assert [(entry["decision"], entry["reason"]) for entry in shown.values()] == [
        ("send", None),
        ("skip", "opted_out"),
        ("send", None),
    ]
    [sms] = hub.sandbox.messages("twilio")
    assert shown["sms"]["content"] == {"body": sms.body, "parts": 2, "encoding": "GSM-7"}


def test_it_stores_nothing_not_even_the_inline_user_a_digest_or_a_cap(hub):
    caps = {"caps": [{"type": "order", "limit": 1, "per": "1h"}]}
    hub.catalog(caps, liked=everywhere("orders", digest={"window": "5m"}))
    hub.send("alert", hub.user(), "push")
    user = {"email": "a@example.com", "devices": [{"platform": "fcm", "token": "t"}]}
    before = {model: model.objects.count() for model in apps.get_models()}

    order, liked = preview(hub, "order", user=user), preview(hub, "liked", user=user)

    assert [entry["reason"] for entry in order.values()] == [None, None, "no_address"]
    assert (liked["push"]["decision"], liked["push"]["reason"]) == ("hold", "digest")
    assert {model: model.objects.count() for model in apps.get_models()} == before


def test_it_counts_caps_and_judges_at_the_send_time(hub):
    hub.catalog({"caps": [{"type": "order", "limit": 1, "per": "1h"}]})
    hub.send("order", hub.user("a"))
    later = (timezone.now() + timedelta(hours=2)).isoformat()

    assert preview(hub, "order")["push"]["reason"] == "frequency_cap"
    assert preview(hub, "order", send_at=later)["push"]["reason"] == "send_at"


def test_it_masks_secrets_and_shows_a_template_that_fails(hub):
    dividing = {"en": {"sms": {"body": "{{ 1 | divided_by: data.n }}"}}}
    hub.catalog(
        code=everywhere("security", sensitive=["text"]),
        sum={"category": "orders", "channels": ["sms"], "templates": dividing},
    )
    hub.user("a")

    assert preview(hub, "code")["sms"]["content"]["body"] == "Text: [hidden]"
    failed = preview(hub, "sum", data={"n": 0})["sms"]
    assert (failed["decision"], failed["reason"]) == ("error", "render_error")


def test_a_preview_gives_no_link_that_could_change_the_users_consent(hub):
    templates = {"en": {"sms": {"body": "{{ preferences_url }} {{ unsubscribe_url }}"}}}
    hub.catalog(link={"category": "orders", "channels": ["sms"], "templates": templates})
    body = {"type": "link", "user_id": hub.user()["id"]}

    [shown] = hub.api("POST", "/notifications/preview", body).json()["deliveries"]

    links = [link.split("/", 3)[3] for link in shown["content"]["body"].split()]
    assert links == ["preferences/[hidden]", "unsubscribe/[hidden]"]
    assert shown["content"]["parts"] == 2  # of the message as it would be sent
