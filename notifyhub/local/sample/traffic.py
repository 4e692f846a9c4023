"""A shop's everyday notifications, with the mishaps that support and ops are there for."""

import random
from collections.abc import Iterator
from typing import Any

from notifyhub.local.demo.api import Api, Refusal
from notifyhub.local.demo.people import OFFER
from notifyhub.local.demo.sending import order
from notifyhub.local.sample import people
from notifyhub.local.sample.people import Person
from notifyhub.local.sandbox.client import SandboxClient

EVERYDAY = 300
AT_ONCE = 10  # one large batch would show as a queue in the latency plot

Event = dict[str, Any]


def send_everyday(api: Api, sandbox: SandboxClient) -> None:
    """Vendors refuse a few first attempts, which then go again or to the next vendor."""
    for person in people.EVERYONE[40:100:15]:
        sandbox.fail("twilio", to=person.phone, error="20429")
    for person in people.EVERYONE[41:110:14]:
        sandbox.fail("apns", to=person.token, error="ServiceUnavailable")
    for person in people.EVERYONE[50:110:20]:
        sandbox.fail("sendgrid", to=person.email, status=503)
    _post(api, *_everyday())


def send_mishaps(api: Api, sandbox: SandboxClient) -> None:
    """Send failures that happen only once, so replaying a dead letter delivers it."""
    for person in people.UNLUCKY:
        sandbox.fail("sendgrid", to=person.email, status=503)
        sandbox.fail("smtp", to=person.email, error="450 4.2.0")
    _post(api, *_mishaps())


def send_broadcast(api: Api) -> None:
    watchers = [person.id for person in people.EVERYONE[60:100]]
    api.call("POST", "/lists/watch:teapot/members", {"user_ids": watchers})
    news = {"type": "back_in_stock", "list": "watch:teapot", "data": {"product": "The blue teapot"}}
    api.call("POST", "/broadcasts", news | {"idempotency_key": "teapot:restocked"})


def send_undecided(api: Api, sandbox: SandboxClient) -> None:
    """Send what stays open for a while, and so goes last: a fallback chain and a lost answer."""
    rider, shopper = people.EVERYONE[30:32]
    sandbox.fate(shopper.email, silent=True)
    sandbox.fail("sendgrid", to=shopper.email, mode="accept_then_drop")
    ride = {"ride_id": 7, "driver": "Sam", "minutes": 2}
    _post(
        api,
        _event("driver_arriving", rider, "ride-7:arriving", ride),
        _event("invoice_ready", shopper, "invoice-2027-0100", {"number": "2027-0100"}),
    )


def _everyday() -> Iterator[Event]:
    chance = random.Random(0)
    shoppers = [person for person in people.EVERYONE if person not in people.UNLUCKY]
    chance.shuffle(shoppers)
    for number in range(EVERYDAY):
        person = shoppers[number % len(shoppers)]
        if number < len(shoppers) or chance.random() < 0.3:
            data = order(7000 + number)
            yield _event("order_shipped", person, f"order-{7000 + number}:shipped", data)
        elif chance.random() < 0.6:
            code = {"code": f"{chance.randrange(10**6):06}"}
            yield _event("login_code", person, f"login-{number}", code)
        else:
            link = {"reset_url": f"https://example.com/reset/{number}"}
            yield _event("password_reset", person, f"reset-{number}", link)


def _mishaps() -> Iterator[Event]:
    for person in people.UNLUCKY:
        number = f"2027-{person.number:04}"
        yield _event("invoice_ready", person, f"invoice-{number}", {"number": number})
    for person in people.ASLEEP:
        yield _event("promo", person, f"weekend:{person.id}", OFFER)
    for team in ("shoes", "books", "tea"):  # one more than the cap
        offer = {"headline": f"A week of {team}", "code": team.upper()}
        yield _event("promo", people.NO_TEXTS[0], f"offer:{team}", offer)
    for fan in people.NAMES[1:6]:
        like = {"actor": fan, "post_id": 7}
        yield _event("post_liked", people.NO_TEXTS[1], f"like:{fan}", like)


def _event(type: str, person: Person, key: str, data: object) -> Event:
    return {"type": type, "user_id": person.id, "idempotency_key": key, "data": data}


def _post(api: Api, *events: Event) -> None:
    for start in range(0, len(events), AT_ONCE):
        batch = events[start : start + AT_ONCE]
        for result in api.call("POST", "/notifications/batch", {"notifications": batch})["results"]:
            if result["status"] != 202:
                raise Refusal(f"A sample notification was refused: {result}")
