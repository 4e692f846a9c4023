from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from notifyhub.core.durations import parse_duration
from tests.support.hub import everywhere

CART = {
    "start_on": "cart_left",
    "stop_on": ["bought"],
    "key": "{{ data.cart }}",
    "steps": [{"wait": "1h"}, {"send": "first"}, {"wait": "2h"}, {"send": "second"}],
}


class Shop:
    """A sequence called `cart`, a user, and a clock that moves only when it is told to."""

    def __init__(self, hub, clock):
        self.hub, self.clock = hub, clock
        self.types()
        self.sequence()
        self.user = hub.user()

    def types(self, category="orders", **settings):
        settings.setdefault("channels", ["push"])
        self.hub.catalog(**dict.fromkeys(["first", "second"], everywhere(category, **settings)))

    def sequence(self, *steps, name="cart", **changes):
        definition = CART | changes | ({"steps": list(steps)} if steps else {})
        self.hub.catalog({"sequences": {name: definition}})

    def body(self, name, cart=7, user=None, ago=None, **fields):
        self.clock.shift(timedelta(milliseconds=1))
        data = {"text": "hi"} | ({} if cart is None else {"cart": cart}) | fields.pop("data", {})
        when = {"occurred_at": (timezone.now() - parse_duration(ago)).isoformat()} if ago else {}
        who = {"user_id": (user or self.user)["id"], "idempotency_key": str(timezone.now())}
        return {"name": name, "data": data} | who | when | fields

    def post(self, *args, key=None, **fields):
        return self.hub.api("POST", "/events", self.body(*args, **fields), key=key)

    def event(self, *args, **fields):
        response = self.post(*args, **fields)
        assert response.status_code == 202, response.json()
        return response.json()

    def leave(self, *args, **fields):
        return self.event("cart_left", *args, **fields)

    def buy(self, *args, **fields):
        return self.event("bought", *args, **fields)

    def batch(self, *bodies):
        return self.hub.api("POST", "/events/batch", {"events": bodies}).json()["results"]

    def after(self, duration, drain=True):
        self.clock.shift(parse_duration(duration))
        self.hub.advance()
        if drain:
            self.hub.drain()

    def runs(self, user=None):
        path = f"/sequence-runs?user_id={(user or self.user)['id']}"
        return self.hub.api("GET", path).json()["results"][::-1]

    def run(self):
        [run] = self.runs()
        return run

    def statuses(self):
        return [run["status"] for run in self.runs()]

    def wakes_in(self):
        return datetime.fromisoformat(self.run()["wakes_at"]) - timezone.now()

    def notifications(self):
        return self.hub.api("GET", "/notifications").json()["results"][::-1]

    def made(self):
        return [notification["type"] for notification in self.notifications()]

    def standing(self):
        return [(d["status"], d["reason"]) for n in self.notifications() for d in n["deliveries"]]

    def counts(self, query=""):
        return self.hub.api("GET", f"/sequences/cart{query}").json()


def next_year(month, day, hour, minute=0):
    return datetime(datetime.now(UTC).year + 1, month, day, hour, minute, tzinfo=UTC)


@pytest.fixture
def shop(hub):
    with time_machine.travel(next_year(6, 1, 12), tick=False) as clock:
        yield Shop(hub, clock)
