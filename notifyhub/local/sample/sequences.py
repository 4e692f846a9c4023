"""Events that leave people at different steps of the sample sequences.

They are dated back, so that the first waits are already over.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from notifyhub.local.demo.api import Api, Refusal
from notifyhub.local.sample import people
from notifyhub.local.sample.people import Person

ITEMS = ("a teapot", "two novels", "a pair of boots")
SHOPPERS, RECIPIENTS = people.EVERYONE[40:100], people.EVERYONE[40:120:2]


def start_runs(api: Api) -> None:
    carts = [
        _event("cart_abandoned", person, _cart(person), minutes=10 + place * 4)
        for place, person in enumerate(reversed(SHOPPERS))
    ]
    parcels = [
        _event("order_delivered", person, _order(person), minutes=600 + place * 150)
        for place, person in enumerate(reversed(RECIPIENTS))
    ]
    _post(api, *carts, *parcels)


def stop_some(api: Api) -> None:
    _post(
        api,
        *(_event("order_placed", person, _cart(person)) for person in SHOPPERS[::4]),
        *(_event("review_written", person, _order(person)) for person in RECIPIENTS[1::7]),
        *(_event("order_returned", person, _order(person)) for person in RECIPIENTS[-2:]),
    )


def _cart(person: Person) -> dict[str, str]:
    return {"cart_id": f"c-{100 + person.number}", "item": ITEMS[person.number % len(ITEMS)]}


def _order(person: Person) -> dict[str, str]:
    return {"order_id": str(6000 + person.number)}


def _event(name: str, person: Person, data: object, minutes: int = 0) -> dict[str, Any]:
    occurred_at = (datetime.now(UTC) - timedelta(minutes=minutes)).isoformat()
    who = {"user_id": person.id, "idempotency_key": f"{name}:{person.id}"}
    return {"name": name, "data": data, "occurred_at": occurred_at} | who


def _post(api: Api, *events: dict[str, Any]) -> None:
    for result in api.call("POST", "/events/batch", {"events": events})["results"]:
        if result["status"] != 202:
            raise Refusal(f"A sample event was refused: {result}")
