"""A person's runs and events, as support sees them."""

import pytest

from notifyhub.console.models import AuditEntry
from notifyhub.sequences import controls
from preferences.models import Recipient
from tests.console.conftest import words
from tests.sequences.conftest import shop  # noqa: F401

RUNS = "/admin/sequences/sequencerun/"
YES = {"confirmed": "yes"}


@pytest.fixture
def cart(shop):  # noqa: F811
    return shop


@pytest.fixture
def support(cart, member):
    return member("Support")


def person_page(cart):
    person = Recipient.objects.get(external_id=cart.user["id"])
    return f"/admin/preferences/recipient/{person.pk}/change/"


def test_a_persons_page_says_where_each_run_is_or_why_it_stopped(cart, support):
    where = [{"field": "attributes.plan", "op": "eq", "value": "pro"}]
    steps = [{"send": "first"}, {"wait": "2h"}, {"send": "second", "where": where}]
    cart.sequence(*steps, goal={"event": "bought", "within": "1d"})
    cart.leave(1)
    cart.after("1s")
    cart.after("2h")
    for number in (2, 3, 4):
        cart.leave(number)
    cart.after("1s")
    cart.buy(2)
    cart.hub.api("POST", f"/sequence-runs/{cart.runs()[2]['id']}/stop")

    shown = support.text(person_page(cart))

    assert "Finished at 14:00 UTC." in shown
    assert "Step 3, second. Skipped at 14:00 UTC: the person did not meet its conditions." in shown
    assert "Stopped at 14:00 UTC by the event bought. Met the goal at 14:00 UTC." in shown
    assert "Stopped at 14:00 UTC by producer:shop." in shown
    assert "At step 2 of 3. It waits until 16:00 UTC." in shown
    assert shown.count("Step 1 of a run of cart") == 4
    controls.pause("cart", "sam")
    assert "At step 2 of 3. The sequence is paused." in support.text(person_page(cart))


def test_a_refused_step_is_given_as_the_reason(cart, support):
    cart.leave()
    cart.types(schema={"required": ["total"]})
    cart.after("1h")

    shown = support.text(f"{RUNS}{cart.run()['id']}/change/")

    assert "because a step's message was refused" in shown
    assert "total" in shown
    assert "Never reached." in shown


def test_events_are_shown_with_their_secrets_masked_and_only_with_the_right(cart, support, log_in):
    cart.types(sensitive=["code"])
    cart.leave(data={"code": "s3cret"})

    pages = [support.text(url) for url in (person_page(cart), f"{RUNS}{cart.run()['id']}/change/")]

    assert '"code": "[hidden]"' in pages[0]
    assert "s3cret" not in "".join(pages)
    assert "cart" not in log_in("view_recipient").text(person_page(cart))


def test_a_notification_names_its_run_and_a_key_cannot_pretend_to(cart, support):
    cart.leave()
    cart.after("1h")
    (sent,) = cart.notifications()
    forged = cart.hub.post("order", cart.user, idempotency_key=f"{cart.run()['id']}:3")

    def page(notification):
        return support.text(f"/admin/delivery/notification/{notification['id']}/change/")

    assert "Sent by Step 2 of a run of cart" in page(sent)
    assert "Sent by" not in page(forged)


def test_a_finished_run_can_be_stopped_while_its_last_message_waits(cart, support):
    cart.sequence({"send": "first"})
    cart.leave()
    cart.after("1s", drain=False)
    stop = f"{RUNS}{cart.run()['id']}/stop/"
    assert stop in support.get(person_page(cart)).text

    assert "Stopped the run." in words(support.post(stop, YES, follow=True))
    assert "nothing is left to stop" in words(support.post(stop, YES, follow=True))

    assert cart.standing() == [("skipped", "cancelled")]
    assert AuditEntry.objects.get().action == "stopped sequence run"
    assert stop not in support.get(person_page(cart)).text


def test_runs_are_found_by_their_person_or_their_id(cart, support):
    cart.leave(), cart.leave(user=cart.hub.user())
    id = cart.run()["id"]

    for text in (cart.user["id"], cart.user["email"], id):
        assert support.listed(RUNS, q=text) == [id]
    assert support.listed(RUNS, q="nobody") == []
    assert support.get(RUNS, {"secrets__startswith": "a"}).status_code == 400
    assert support.get(f"{RUNS}no-id/change/").status_code == 404
