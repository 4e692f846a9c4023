"""Broadcasting through the API, with the background work and the senders run by the test."""

import itertools
from datetime import timedelta

import time_machine
from django.utils import timezone

from notifyhub.broadcasts import background
from notifyhub.campaigns.lists import add_to_list
from tests.campaigns.desk import Desk
from tests.support.hub import everywhere

_keys = itertools.count(1)


def soon(**delay):
    return (timezone.now() + timedelta(**delay)).isoformat()


def later(**delay):
    return time_machine.travel(timezone.now() + timedelta(**delay))


def push(category, **settings):
    return everywhere(category, channels=["push"], **settings)


class BroadcastDesk(Desk):
    """`news` is a bulk push, and `comment` one of high priority."""

    def __init__(self, hub):
        super().__init__(hub)
        hub.catalog(comment=push("orders"))

    def followers(self, count, name="doc:7", **fields):
        people = self.people(count, **fields)
        add_to_list(name, [person.pk for person in people])
        return people

    def leave(self, person, name="doc:7"):
        response = self.hub.api("DELETE", f"/lists/{name}/members/{person.external_id}")
        assert response.status_code == 204

    def post(self, type="comment", key=None, **fields):
        body = {"type": type, "idempotency_key": f"b{next(_keys)}", "data": {"text": "hi"}}
        body |= {} if "user_ids" in fields else {"list": "doc:7"}
        return self.hub.api("POST", "/broadcasts", body | fields, key=key)

    def broadcast(self, type="comment", **fields):
        response = self.post(type, **fields)
        assert response.status_code == 202, response.json()
        return response.json()

    def get(self, broadcast):
        return self.hub.api("GET", f"/broadcasts/{broadcast['id']}").json()

    def ask(self, broadcast, action, body=None):
        return self.hub.api("POST", f"/broadcasts/{broadcast['id']}/{action}", body)

    def work(self):
        """With no pacer."""
        background.advance()
        self.hub.drain()

    def trace(self, person):
        """Their newest notification."""
        found = self.hub.api("GET", f"/notifications?user_id={person.external_id}").json()
        return found["results"][0]

    def standing(self, person):
        return [(d["channel"], d["status"], d["reason"]) for d in self.trace(person)["deliveries"]]

    def reached(self, *people):
        """Whether each of them has had one push, and nobody else has had anything."""
        return self.received() == {person.devices.get().token: 1 for person in people}
