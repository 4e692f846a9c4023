"""Running campaigns through the API, with the pacer and the senders stepped by the test."""

import itertools
from collections import Counter
from datetime import timedelta

from django.utils import timezone

from notifyhub.campaigns import background
from notifyhub.campaigns.models import Pacer
from notifyhub.campaigns.pacing import pacer
from notifyhub.core.ids import new_id
from preferences.models import Device, Recipient
from tests.support.hub import everywhere

_numbers = itertools.count(1)


class Desk:
    def __init__(self, hub):
        self.hub = hub
        self.holder = new_id()
        Pacer.objects.create(pk=1, holder=self.holder)
        hub.catalog(
            news=everywhere("offers", channels=["push"]),
            letter=everywhere("offers", channels=["email"]),
        )

    def people(self, count, **fields):
        """Each with an email and one device."""
        numbers = [next(_numbers) for _ in range(count)]
        made = Recipient.objects.bulk_create(
            Recipient(**{"external_id": f"p{n}", "email": f"p{n}@example.com"} | fields)
            for n in numbers
        )
        Device.objects.bulk_create(
            Device(recipient=person, platform="apns", token=f"c{n:063x}")
            for n, person in zip(numbers, made, strict=True)
        )
        return made

    def post(self, **fields):
        body = {"name": "Spring", "type": "news", "data": {"text": "hi"}, "audience": {"all": True}}
        return self.hub.api("POST", "/campaigns", body | fields)

    def draft(self, **fields):
        response = self.post(**fields)
        assert response.status_code == 201, response.json()
        return response.json()

    def launch(self, **fields):
        return self.do(self.draft(**fields), "launch")

    def ask(self, campaign, action, body=None):
        return self.hub.api("POST", f"/campaigns/{campaign['id']}/{action}", body)

    def do(self, campaign, action, body=None):
        response = self.ask(campaign, action, body)
        assert response.status_code < 300, response.json()
        return response.json()

    def patch(self, campaign, **fields):
        return self.hub.api("PATCH", f"/campaigns/{campaign['id']}", fields)

    def get(self, campaign):
        return self.hub.api("GET", f"/campaigns/{campaign['id']}").json()

    def counts(self, campaign):
        return {status: count for status, count in self.get(campaign)["counts"].items() if count}

    def release(self):
        """One step of the pacer, with the background work done. Nothing is sent."""
        pacer.review_runs(timezone.now())
        background.advance()
        return pacer.step(self.holder)

    def step(self):
        busy = self.release()
        self.hub.drain()
        return busy

    def work(self):
        """Until nothing is due."""
        for _ in range(200):
            if not self.step():
                return pacer.review_runs(timezone.now())
        raise AssertionError("The pacer is still busy.")

    def received(self):
        """How many messages each address has had."""
        return Counter(message.to for message in self.hub.sandbox.messages())


def errors(response, status=400):
    assert response.status_code == status, response.json()
    return {field: said[0] for field, said in response.json()["errors"].items()}


def quiet_now():
    now = timezone.now()
    start, end = (now + timedelta(hours=hours) for hours in (-1, 1))
    return {"quiet_start": start.time(), "quiet_end": end.time()}
