"""What the campaign and latency cases send, and the check that each message arrived once."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import Any

import yaml

from benchmarks import people
from benchmarks.figures import Invalid
from benchmarks.sink import Arrival

# The starter catalog's: 2 KB, with a style sheet to inline and two signed links.
LAYOUT = yaml.safe_load(files("notifyhub.catalog").joinpath("starter.yaml").read_text())["layouts"]
DATA = {"headline": "Spring sale", "code": "SPRING"}
EMAIL = {
    "subject": "{{ data.headline }} for {{ user.name }}, until Sunday",
    "layout": "branded",
    "html": "<h1>{{ data.headline }}</h1><p>Hi {{ user.name }}, use this code by Sunday.</p>"
    '<p class="code">{{ data.code }}</p>'
    '<p><a class="button" href="https://shop.example.com/offers/{{ data.code }}">Shop</a></p>',
}
NUMBERED = "No.{{ data.number }}."
NUMBER = re.compile(r"No\.(\d+)\.")
USER = re.compile(r"User (\d+),")


def _numbered(category: str) -> dict[str, Any]:
    content = {
        "push": {"title": "Your order", "body": NUMBERED},
        "email": EMAIL | {"subject": NUMBERED},
        "sms": {"body": NUMBERED},
    }
    return {"category": category, "channels": list(content), "templates": {"en": content}}


CATALOG = {
    "defaults": {"quiet_hours": None},
    "caps": [],
    "layouts": LAYOUT,
    "categories": {
        "bench": {"name": "Offers", "kind": "marketing"},
        "orders": {"name": "Orders", "kind": "transactional"},
        "urgent": {"name": "Security", "kind": "critical"},
    },
    "types": {
        "offer": people.OFFER,
        "letter": {
            "category": "bench",
            "channels": ["email"],
            "templates": {"en": {"email": EMAIL}},
        },
        "code": _numbered("urgent"),
        "order": _numbered("orders"),
        "news": _numbered("bench"),
    },
}


def split(arrivals: Iterable[Arrival]) -> tuple[list[Arrival], dict[int, float]]:
    """A campaign's messages, and when each numbered one arrived."""
    offers, numbered = [], {}
    for arrival in arrivals:
        if not (match := NUMBER.search(arrival.body)):
            offers.append(arrival)
        elif int(match[1]) in numbered:
            raise Invalid(f"Message {match[1]} arrived twice.")
        else:
            numbered[int(match[1])] = arrival.at
    return offers, numbered


def check_offers(arrivals: Sequence[Arrival], users: range) -> None:
    """Each user got one message, with their own name, at their own address."""
    reached = Counter(map(_user, arrivals))
    wrong = sum(reached[user] != 1 for user in users)
    if wrong or len(arrivals) != len(users):
        raise Invalid(f"{wrong:,} users did not get exactly one of {len(arrivals):,} messages.")


def _user(arrival: Arrival) -> int | None:
    if not (match := USER.search(arrival.body)):
        return None
    user, text = int(match[1]), arrival.path + arrival.body
    return user if people.token(user) in text or f"user{user}@" in text else None
