from django.db import connection
from django.test.utils import CaptureQueriesContext

from notifyhub.delivery.models import Digest, Notification
from notifyhub.delivery.send import links
from preferences.models import Recipient
from tests.support.hub import everywhere

LIST = "/admin/delivery/notification/"


def page_of(notification):
    return f"{LIST}{notification['id']}/change/"


def email(category, html, **settings):
    templates = {"en": {"email": {"subject": "About {{ data.text }}", "html": html}}}
    return everywhere(category, channels=["email"], **settings) | {"templates": templates}


def test_one_search_finds_it_by_whatever_support_was_told(hub, staff):
    user = hub.user("ada", email="Ada@Example.com", phone="+12025550142")
    wanted = hub.post("order", user, idempotency_key="order 8812")
    direct = hub.post("alert", to={"email": "New@example.com", "phone": "+34612345678"})
    hub.post("order", hub.user(email=None, phone=None))
    hub.drain()
    sms = hub.deliveries(wanted)[-1]
    hub.api("PUT", "/users/ada", {"email": "moved@example.com"})

    for text in (
        *(wanted["id"], wanted["id"].upper(), sms["id"], sms["message_id"], " order 8812 ", "ada"),
        *("ada@example.COM", "moved@example.com", "+1 (202) 555-0142", "12025550142"),
        *("(202) 555-0142", "202.555.0142", "001 202 555 0142"),
    ):
        assert staff.listed(LIST, q=text) == [wanted["id"]], text
    for text in ("new@example.com", "612 345 678"):
        assert staff.listed(LIST, q=text) == [direct["id"]]
    for text in ("%", " ", "order", "+"):
        assert staff.listed(LIST, q=text) == []
    assert staff.listed(LIST, q="ada", type="alert") == staff.listed(LIST, type="\0") == []


def test_the_page_tells_each_delivery_in_plain_words(hub, staff):
    user = hub.user(preferences={"categories": {"orders": {"sms": False}}})
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    notification = hub.post("order", user, data={"text": "your parcel"})
    hub.drain()
    hub.receipts(lambda: ("delivered", None) in hub.standing(notification))

    shown = staff.text(page_of(notification))

    for words in (
        "apns could not take it: ServiceUnavailable",
        "Held until",
        ": waiting to try again.",
        "sendgrid accepted it",
        "sendgrid confirms delivery",
        "Subject About your parcel",
        "order v1 , in en",
        "Not sent: opted out.",
    ):
        assert words in shown
    assert user["devices"][0]["token"] not in shown


def test_secrets_and_signed_links_are_masked_in_kept_and_rerendered_content(hub, staff):
    html = '<a href="{{ preferences_url }}">{{ data.text }}</a> {{ unsubscribe_url }}'
    hub.catalog(
        kept=email("orders", html, sensitive=["text"]),
        bulk=email("offers", html, sensitive=["text"]),
    )
    user = hub.user()
    token = links.preferences_url(Recipient.objects.get().pk).rpartition("/")[2]

    for type in ("kept", "bulk"):
        notification = hub.post(type, user, data={"text": "s3cret"})
        hub.drain()
        source = staff.get(page_of(notification)).text

        sent = hub.sandbox.messages()[-1].html
        assert "s3cret" in sent
        assert token in sent
        assert "About [hidden]" in source
        assert "/unsubscribe/[hidden]" in source
        assert "s3cret" not in source
        assert token not in source
        assert ("rendered again" in source) == (type == "bulk")
    assert staff.get(LIST, {"secrets__text__startswith": "s"}).status_code == 400


def test_a_digested_event_links_to_the_message_and_to_its_fellows(hub, staff):
    hub.catalog(like=everywhere("orders", channels=["push"], digest={"window": "5m"}))
    user = hub.user()
    first, last = hub.post("like", user), hub.post("like", user)
    hub.post("order", user)
    hub.drain()
    assert "Collecting until" in staff.text(page_of(first))
    Digest.objects.update(closes_at="2000-01-01T00:00Z")
    hub.hurry()
    hub.drain()

    source, digest = staff.get(page_of(first)).text, Digest.objects.get()

    assert f'href="{page_of(last)}"' in source
    assert f"?digest={digest.pk}" in source
    assert staff.listed(LIST, digest=digest.pk) == [last["id"], first["id"]]


def test_lists_count_nothing_and_make_no_query_a_row(hub, staff):
    def queries():
        with CaptureQueriesContext(connection) as made:
            for url in (LIST, "/admin/preferences/recipient/", "/admin/preferences/suppression/"):
                assert staff.get(url).status_code == 200
        return [query["sql"] for query in made if "catalog_" not in query["sql"]]

    hub.post("order", hub.user())
    queries()
    few = queries()
    for _ in range(5):
        hub.post("order", hub.user())

    assert len(queries()) == len(few)
    assert not [sql for sql in few if "COUNT(" in sql or "DISTINCT" in sql]


def test_it_is_read_only_and_needs_its_permission(hub, staff, log_in):
    notification = hub.post("order", hub.user())

    staff.post(page_of(notification), {"type": "alert"})
    assert staff.post(f"{LIST}{notification['id']}/delete/", {"post": "yes"}).status_code == 403
    assert Notification.objects.get().type == "order"
    assert staff.get(f"{LIST}nonsense/change/").status_code == 404
    assert log_in("view_recipient").get(page_of(notification)).status_code == 403
    assert log_in("view_notification").get(page_of(notification)).status_code == 200


def test_an_erased_users_notification_still_has_a_page(hub, staff):
    user = hub.user("ada")
    notification = hub.post("offer", user, data={"text": "private"})
    hub.drain()
    hub.api("DELETE", "/users/ada")

    shown = staff.text(page_of(notification)) + staff.text(LIST)

    assert "User Erased" in shown
    assert "private" not in shown
    assert user["email"] not in shown


def test_in_a_browser_an_email_runs_no_script_and_fetches_nothing(hub, staff, live_server, page):
    html = (
        f'<h1>{{{{ data.text }}}}</h1><img src="{live_server.url}/pixel">'
        "<script>document.querySelector('h1').remove()</script>"
    )
    hub.catalog(risky=email("orders", html))
    markup = '"><img id="injected" src="x">'
    hub.send("risky", hub.user(name=markup), data={"text": markup}, idempotency_key=markup)
    assert "<script>" in hub.sandbox.messages()[0].html
    session = staff.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    answered = []
    page.on("response", lambda response: answered.append(response.url))

    page.goto(f"{live_server.url}/admin/")
    page.fill("#q", markup)
    page.keyboard.press("Enter")
    page.wait_for_url("**/change/**")

    assert page.frame_locator("iframe").locator("h1").inner_text() == markup
    assert page.locator("iframe").get_attribute("sandbox") == ""
    assert page.locator("#injected").count() == 0
    assert not [url for url in answered if url.endswith(("/pixel", "/x"))]


def test_a_wait_for_a_provider_is_given_no_end(hub, staff):
    hub.providers("smtp")
    hub.sandbox.fail("smtp", at="auth", error="535 5.7.8 Credentials invalid", times=None)
    notification = hub.post("order", hub.user(), "email")
    hub.drain()

    text = staff.text(page_of(notification))
    assert "Waiting: no provider is available." in text
    assert "until" not in text
