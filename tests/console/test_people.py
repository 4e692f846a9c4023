from django.contrib.admin.models import LogEntry

from preferences.models import ConsentChange, Recipient, Suppression
from tests.console.conftest import words

USERS = "/admin/preferences/recipient/"
SUPPRESSIONS = "/admin/preferences/suppression/"


def suppress(browser, address, channel="email"):
    entry = {"channel": channel, "address": address, "reason": "asked by phone", "scope": "all"}
    return browser.post(f"{SUPPRESSIONS}add/", entry, follow=True)


def test_a_users_page_has_their_devices_consent_and_notifications(hub, staff, log_in):
    choice = {"categories": {"orders": {"sms": False}}}
    user = hub.user("a/b", email="Ada@example.com", name="<i>Ada</i>", preferences=choice)
    token, pk = user["devices"][0]["token"], str(Recipient.objects.get().pk)
    notification = hub.post("order", user)
    hub.post("order", hub.user())
    suppress(staff, "ada@example.com")

    for text in ("a/b", "ADA@example.com", user["phone"], token):
        assert staff.listed(USERS, q=text) == [pk]
    shown = staff.text(f"{USERS}{pk}/change/")
    for expected in (
        "Name <i>Ada</i>",
        f"APNs …{token[-8:]} Active",
        "Orders transactional Yes Yes No, by choice",
        "Security critical Always",
        "categories.orders.sms not set no producer:shop api",
        "suppression.email.all not set asked by phone staff:sam admin",
        "order About hi Push queued",
    ):
        assert expected in shown
    assert token not in shown
    assert staff.listed("/admin/delivery/notification/", recipient=pk) == [notification["id"]]
    assert "Push queued" not in log_in("view_recipient").text(f"{USERS}{pk}/change/")


def test_a_suppression_stops_messages_until_it_is_lifted_and_both_are_logged(hub, staff):
    user = hub.user(phone="+12025550142")

    suppress(staff, "+1 (202) 555-0142", "sms")
    assert hub.send("order", user, "sms")["reason"] == "suppressed"
    (pk,) = staff.listed(SUPPRESSIONS, q="1 202 555 0142")
    assert "asked by phone staff:sam admin" in staff.text(f"{SUPPRESSIONS}{pk}/change/")
    assert "Lift 1 suppression?" in words(staff.act(SUPPRESSIONS, "lift", pk, confirmed=""))
    staff.act(SUPPRESSIONS, "lift", pk)

    assert hub.send("order", user, "sms")["status"] == "sent"
    assert list(ConsentChange.objects.values_list("actor", "source", "after")) == [
        ("staff:sam", "admin", "asked by phone"),
        ("staff:sam", "admin", None),
    ]
    assert not LogEntry.objects.exists()  # it would keep the address after an erasure


def test_a_bad_or_repeated_suppression_is_explained(db, staff):
    suppress(staff, "ada@example.com")

    assert "suppressed already" in words(suppress(staff, "ADA@example.com"))
    assert "not an email address" in words(suppress(staff, "ada"))
    assert "country code" in words(suppress(staff, "555 0142", "sms"))
    assert "Select a valid choice" in words(suppress(staff, "+12025550142", "push"))
    assert Suppression.objects.count() == 1


def test_a_suppression_cannot_be_lifted_unlogged_or_without_permission(db, staff, log_in):
    suppress(staff, "ada@example.com")
    pk, viewer = Suppression.objects.get().pk, log_in("view_suppression")

    viewer.act(SUPPRESSIONS, "lift", pk)
    staff.act(SUPPRESSIONS, "delete_selected", pk, post="yes")

    assert staff.post(f"{SUPPRESSIONS}{pk}/delete/", {"post": "yes"}).status_code == 403
    assert suppress(viewer, "ben@example.com").status_code == 403
    assert Suppression.objects.get().pk == pk


def test_the_heading_gives_a_user_id_as_it_is(db, staff):
    person = Recipient.objects.create(external_id="ada")

    page = staff.text(f"{USERS}{person.pk}/change/")

    assert "Users chevron_right ada " in page
    assert "Preferences chevron_right Users" not in page
