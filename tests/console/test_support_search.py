"""Whatever a caller reads out or pastes finds them, in the console and in `trace` alike."""

import re
from urllib.parse import urlencode

import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from notifyhub.catalog.current import current_catalog
from notifyhub.delivery.models import Delivery
from tests.console.test_notifications import email, page_of
from tests.console.test_support import SEARCH, person
from tests.support.hub import everywhere

ADDRESSES = [
    *("tel:+447911123456", "tel:%2B44-7911-123456;ext=12", "sms:+447911123456?body=hi"),
    *("whatsapp:+447911123456", "https://wa.me/447911123456", "Mobile: 07911 123 456."),
    *("0044 7911 123456", "(+44) 7911 123456", "+44 7911 123456 x12", "Ada <+447911123456>"),
    *("0 7 9 1 1 1 2 3 4 5 6", "\u202a+44\xa07911\u2011123456\u202c", "\uff0b447911123456"),
    *("٠٧٩١١١٢٣٤٥٦", "+44 7911 123456 (mobile)", "'+447911123456"),
    *("mailto:o'hara+shop@example.com?subject=Hi", "MAILTO:o%27hara%2Bshop%40example.com"),
    *("Ada O'Hara <O'Hara+Shop@Example.com>", "\"O'Hara, Ada\" <o'hara+shop@example.com>;"),
    *("From: Ada [mailto:o'hara+shop@example.com]", "'o'hara+shop@example.com'"),
    *("\ufeffo'hara+shop@\u200bexample.com\u200e\n", "it is o'hara+shop @ example.com."),
    "o\u2019hara+shop@example.com",
]


@pytest.fixture
def trace(capsys):
    def trace(text):
        call_command("trace", "--", text)
        return capsys.readouterr().out

    return trace


@pytest.fixture
def finds(staff, trace):
    """Whether a text opens that page, and `trace` tells of that notification alone."""

    def finds(text, page, notification):
        opened = staff.get(SEARCH, {"q": text}).get("Location")
        return opened == page and re.findall(r"  id +(\S+)", trace(text)) == [notification["id"]]

    return finds


def shipped(hub, user, order_id):
    hub.catalog(shipped=everywhere("orders", searchable=["order_id"]))
    data = {"order_id": order_id, "text": "your parcel"}
    return hub.post("shipped", user, data=data, idempotency_key=f"order-{order_id}:shipped")


def test_an_address_is_found_as_people_paste_it(hub, finds):
    ada = hub.user("ada", email="o'hara+shop@example.com", phone="+447911123456")
    order = hub.post("order", ada)
    hub.post("order", hub.user())

    assert [text for text in ADDRESSES if not finds(text, person(ada), order)] == []


def test_a_user_id_and_a_token_are_found_in_another_case(hub, finds):
    token = "ab" * 32
    ada = hub.user("usr_ada", devices=[{"platform": "apns", "token": token}])
    order = hub.post("order", ada)

    texts = ("USR_ADA", "Usr_ada", "usr_\xadada\u200b", token.upper(), f"<{token}>")
    assert [text for text in texts if not finds(text, person(ada), order)] == []


def test_an_order_number_is_found_as_it_is_read_out(hub, finds):
    plain, lettered = shipped(hub, hub.user(), 5502), shipped(hub, hub.user(), "#GB-7731-X")

    texts = [
        *("5502", "#5502", "# 5502", "55 02", "Order #5502", "order no. 5502", "“5502”."),
        *('"order_id": 5502,', "Where is my order #5502, please?", "ORDER-5502:SHIPPED"),
        "https://shop.example.com/orders/5502/?from=mail",
    ]
    assert [text for text in texts if not finds(text, page_of(plain), plain)] == []
    texts = ["GB-7731-X", "gb 7731 x", "#gb7731x", "GB\u20137731\u2013X"]
    assert [text for text in texts if not finds(text, page_of(lettered), lettered)] == []


def test_an_order_number_within_other_text_is_listed_as_a_guess(hub, staff, trace):
    order = shipped(hub, hub.user(), "AB-1234")
    texts = [
        *("Re: Order AB-1234 has shipped", "it is order ab 1234, I think"),
        *("https://example.com/orders/AB-1234/track", "https://example.com/track?order=AB-1234"),
    ]

    assert [t for t in texts if page_of(order) not in staff.get(SEARCH, {"q": t}).text] == []
    assert "in part of the text" in trace(texts[0])


def test_a_former_address_that_was_never_written_to_lists_its_user(hub, staff):
    hub.user("ada", email="old@example.com")
    hub.user("ada", email="new@example.com", name="Ada Lovelace")

    assert "Ada Lovelace new@example.com" in staff.text(SEARCH, q="Old@example.com")
    assert "former address" in staff.text(SEARCH, q="Old@example.com")


def test_a_domain_is_found_as_a_mail_header_spells_it(hub, finds):
    ada = hub.user("ada", email="ada@müller.example")

    assert finds("To: <ada@xn--mller-kva.example>", person(ada), hub.post("order", ada))


def test_links_of_the_console_and_of_a_message_are_followed(hub, finds, staff):
    hub.catalog(letter=email("offers", "<p>{{ preferences_url }} {{ unsubscribe_url }}</p>"))
    ada = hub.user("ada")
    letter = hub.post("letter", ada)
    hub.drain()
    preferences, unsubscribe = re.findall(r"http[^\s<]+", hub.sandbox.messages()[0].text)
    host, delivery = "https://hub.example.com", hub.delivery(letter)["id"]

    texts = [host + person(ada), person(ada, "export"), f"{host}{SEARCH}?q=user{ada['email'][4:]}"]
    assert [text for text in (*texts, preferences) if not finds(text, person(ada), letter)] == []
    texts = [
        f"See <{host}{page_of(letter)}#{delivery}>",
        f"{host}/api/v1/notifications/{letter['id']}",
    ]
    texts += [f"{host}/admin/delivery/delivery/{delivery}/change/", unsubscribe]
    assert [text for text in texts if not finds(text, page_of(letter), letter)] == []
    assert "Nothing matches" in staff.text(SEARCH, q=preferences[:-43] + "A" * 43)


def test_a_vendors_id_is_found_as_the_vendor_shows_it(hub, finds):
    order = hub.post("order", hub.user())
    hub.drain()
    Delivery.objects.filter(channel="email").update(message_id="-kQ7pLw2Rr-a9Zt_0vXy1g")
    push, _, sms = (delivery["message_id"] for delivery in hub.deliveries(order))
    hub.providers("smtp")
    relayed = hub.post("order", hub.user(), "email")
    hub.drain()
    header = hub.delivery(relayed)["message_id"]

    texts = [
        *(push.upper(), sms.lower(), f"https://console.example.com/logs/sms/AC1/{sms}"),
        "-kQ7pLw2Rr-a9Zt_0vXy1g.recvd-5f54b5d587-k2v7x-1-67D30649-1.0",
        "Message-ID: <-kQ7pLw2Rr-a9Zt_0vXy1g@geopod-ismtpd-8>",
    ]
    assert [text for text in texts if not finds(text, page_of(order), order)] == []
    texts = [header, header[1:-1], f"Message-ID: {header}"]
    assert [text for text in texts if not finds(text, page_of(relayed), relayed)] == []


def test_an_order_and_a_user_with_one_number_are_both_listed(hub, console, trace):
    stranger, buyer = hub.user("5502", name="Stranger"), hub.user("ada")
    theirs, order = hub.post("order", stranger), shipped(hub, buyer, 5502)

    page = console("Support", f"{SEARCH}?q=5502")
    told = trace("5502")

    expect(page.locator("tr", has_text="Stranger").first).to_contain_text("user id")
    found = page.locator("tr", has_text="searchable field")
    expect(found).to_contain_text(re.compile(r"About your parcel\s+order_id 5502\s+ada"))
    found.get_by_role("link", name="shipped").click()
    page.wait_for_url(f"**{page_of(order)}")
    assert re.search(rf"^searchable field +{order['id']} .* ada$", told, re.MULTILINE)
    assert re.search(rf"^user id +{theirs['id']} .* 5502$", told, re.MULTILINE)


def test_an_order_number_that_is_not_searchable_is_not_taken_for_a_user(hub, console):
    stranger = hub.user("5502")
    hub.post("order", stranger)
    hub.post("order", hub.user(), data={"order_id": 5502})

    page = console("Support", f"{SEARCH}?{urlencode({'q': 'Order #5502'})}")
    expect(page.locator("#content")).to_contain_text("Matched as")
    assert SEARCH in page.url
    console("Support", f"{SEARCH}?q=5502")
    expect(page.get_by_text("5502 is this user's id.")).to_be_visible()


def test_a_national_number_that_fits_two_countries_lists_both(hub, staff):
    ada = hub.user(phone="+34612345678")
    other = hub.post("alert", to={"phone": "+33612345678"})

    source = staff.get(SEARCH, {"q": "612 34 56 78"}).text

    assert person(ada) in source
    assert page_of(other) in source


def test_a_secret_is_not_found_and_nor_is_an_erased_persons_order(hub, staff):
    hub.catalog(code=everywhere("security", searchable=["card"], sensitive=["card.pin"]))
    hub.post("code", hub.user(), data={"card": {"pin": "4821"}})
    shipped(hub, hub.user("ada"), 5502)
    hub.api("DELETE", "/users/ada")

    for text in ("4821", "[hidden]", "5502"):
        assert "Nothing matches" in staff.text(SEARCH, q=text)


def test_odd_text_matches_nothing_and_breaks_nothing(hub, staff):
    hub.send("order", hub.user(email=None, phone=None))
    texts = ["#", "@", "<>", "\u200b", "tel:", "http://[", "mailto:%00@%ff.x", "https://a/%00"]
    texts += ["/admin/?q=%00", f"/admin/preferences/recipient/{'9' * 30}/", "ﷺ" * 3000, "1 " * 3000]

    assert [text for text in texts if "Nothing matches" not in staff.text(SEARCH, q=text)] == []


def test_a_types_form_sets_its_searchable_fields(hub, console):
    page = console("Marketing", "/admin/catalog/typeentry/")
    page.get_by_role("link", name="order", exact=True).click()
    page.get_by_label("Searchable fields").fill("order_id, items.sku")
    page.keyboard.press("Enter")
    page.wait_for_url("**/typeentry/")

    assert current_catalog(fresh=True).types["order"].searchable == ("order_id", "items.sku")
