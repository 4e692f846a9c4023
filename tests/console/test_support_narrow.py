"""Support's pages on a phone, with the longest values that the API takes."""

from datetime import timedelta
from urllib.parse import urlencode

import pytest
from django.utils import timezone

from preferences.models import Suppression
from tests.console.test_notifications import page_of
from tests.console.test_support import LIST, SEARCH, person
from tests.console.test_support_browser import press
from tests.support.hub import everywhere

# Text and controls that end past the screen's edge, in a box that scrolls sideways too.
OUT_OF_SIGHT = """() => [...document.querySelectorAll("#main *")]
  .filter(each => each.checkVisibility() && !each.closest(".sr-only, .truncate"))
  .filter(each => each.matches("input, select") || [...each.childNodes].some(
    node => node.nodeType === Node.TEXT_NODE && node.data.trim()))
  .filter(each => {
    const text = document.createRange();
    text.selectNodeContents(each);
    const ends = [each, text].map(part => part.getBoundingClientRect().right);
    return Math.max(...ends) > innerWidth + 1;
  })
  .map(each => each.outerHTML.slice(0, 120))"""


@pytest.fixture
def pages(hub):
    long_type, user_id = "t" * 100, "u" * 200
    hub.catalog(**{long_type: everywhere("orders")})
    email = f"{'e' * 64}@{'d' * 60}.example.com"
    device = {"platform": "apns", "token": "ab" * 32, "app": "a" * 100, "app_version": "1.2.3"}
    user = hub.user(user_id, email=email, devices=[device], attributes={"note": "n" * 300})
    hub.sandbox.fail("apns", error="ServiceUnavailable")
    order = hub.post(long_type, user, data={"text": "w" * 120}, idempotency_key=user_id)
    hub.post("order", to={"email": email})
    hub.drain()
    hub.api("POST", "/suppressions", {"channel": "email", "address": email, "reason": "bounced"})
    week = (timezone.now() + timedelta(days=7)).isoformat()
    choices = {"paused_until": week, "categories": {"orders": {"sms": False}}}
    hub.api("PUT", f"/users/{user_id}", {"preferences": choices})
    hub.send("offer", user)
    return {
        **{task: person(user, task) for task in ("change", "preferences", "export", "erase")},
        **{task: f"{LIST}{order['id']}/{task}/" for task in ("resend", "cancel")},
        "notification": page_of(order),
        "search": f"{SEARCH}?{urlencode({'q': user_id})}",
        "suppression": f"/admin/preferences/suppression/{Suppression.objects.get().pk}/change/",
        "notifications": LIST,
        "users": "/admin/preferences/recipient/",
        "suppressions": "/admin/preferences/suppression/",
    }


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_off_the_screen(pages, console, page, width):
    page.set_viewport_size({"width": width, "height": 800})

    lost = {name: console("Support", path).evaluate(OUT_OF_SIGHT) for name, path in pages.items()}
    console("Support", pages["cancel"])
    press(page, "Cancel it")
    page.wait_for_url("**/change/")
    lost["answer"] = page.evaluate(OUT_OF_SIGHT)

    assert {name: parts[:2] for name, parts in lost.items() if parts} == {}


BROKEN_WORDS = """cells => cells.flatMap(cell => {
  const node = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT).nextNode();
  return [...node.data.matchAll(/[\\w.:]+/g)].filter(word => {
    const range = document.createRange();
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    return range.getClientRects().length > 1;
  }).map(word => word[0]);
})"""


def test_the_consent_log_breaks_no_word_on_a_laptop(hub, console, page):
    user = hub.user()
    for days in (1, 7):
        end = timezone.now() + timedelta(days=days)
        choices = {"paused_until": end, "categories": {"orders": {"in_app": False}}}
        hub.api("PATCH", f"/users/{user['id']}/preferences", choices)
    page.set_viewport_size({"width": 1280, "height": 800})

    cells = console("Support", person(user)).locator("table:has-text('Through') td")

    assert cells.count() == 18
    assert cells.evaluate_all(BROKEN_WORDS) == []
