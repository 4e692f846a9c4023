"""A campaign in each stage of life, and readers who open, click and unsubscribe."""

from datetime import UTC, datetime, timedelta
from typing import Any

from notifyhub.local.demo.api import Api
from notifyhub.local.sample import people
from notifyhub.local.sandbox.client import SandboxClient
from notifyhub.local.sandbox.records import Outcome

LIST = "newsletter"
STORY = {
    "headline": "New this month",
    "story": "Twelve teas, three teapots and a longer returns period.",
    "link": "https://example.com/new",
}
SPANISH = {
    "headline": "Novedades del mes",
    "story": "Doce tés, tres teteras y más tiempo para devolver.",
}
NEWSLETTER = {"type": "newsletter", "data": STORY, "data_by_locale": {"es": SPANISH}}
PAYING = {"field": "attributes.plan", "op": "in", "value": ["pro", "team"]}
MADRID = {"lat": 40.4168, "lon": -3.7038, "radius_m": 5000, "kind": "home"}

PAST: list[dict[str, Any]] = [
    {"name": "Monthly newsletter", **NEWSLETTER, "audience": {"list": LIST}},
    {
        "name": "Free delivery weekend",
        "type": "promo",
        "data": {"headline": "Free delivery this weekend", "code": "WEEKEND"},
        "data_by_locale": {"es": {"headline": "Envío gratis este fin de semana"}},
        "audience": {"list": LIST, "exclude": {"where": [PAYING]}},
    },
]


def launch_past(api: Api, sandbox: SandboxClient, number: int) -> str:
    """Launch a past campaign. Readers react in a pattern set by `number`, until `calm_readers`."""
    for person in people.AWAKE:
        if person not in people.BOUNCING:
            sandbox.fate(person.email, _reaction(person.number + number * 17))
    return _ensure(api, PAST[number])


def calm_readers(sandbox: SandboxClient) -> None:
    for person in people.AWAKE:
        if person not in people.BOUNCING:
            sandbox.fate(person.email)


def add_coming(api: Api) -> None:
    sale_day = datetime.now(UTC).date() + timedelta(days=7)
    sale = {
        "name": "Members' sale",
        "type": "promo",
        "data": {"headline": "A sale for members only", "code": "MEMBER20"},
        "audience": {"where": [PAYING]},
        "schedule": {"local_time": f"{sale_day}T09:00"},
    }
    survey = {
        "name": "Tell us what you think",
        "type": "newsletter",
        "data": {
            "headline": "Two minutes of your time?",
            "story": "Tell us what we should stock next.",
            "link": "https://example.com/survey",
        },
        "audience": {"list": LIST},
        "rate": "2/m",  # slow, so that it can be watched for an hour
    }
    opening = {
        "name": "Madrid shop opening",
        **NEWSLETTER,
        "data": STORY | {"headline": "We are opening in Madrid", "discount": 15},
        "data_by_locale": {"es": SPANISH | {"headline": "Abrimos en Madrid"}},
        "audience": {"near": MADRID},
    }
    _ensure(api, sale)
    _ensure(api, survey)
    _ensure(api, opening, launch=False)


def _reaction(draw: int) -> Outcome:
    if draw % 47 == 0:
        return "unsubscribe"
    return "click" if draw % 9 == 0 else "open" if draw % 5 < 2 else "delivered"


def _ensure(api: Api, fields: dict[str, Any], *, launch: bool = True) -> str:
    """A campaign that an earlier run made is found by its name."""
    made = (c for c in api.every("/campaigns") if c["name"] == fields["name"])
    campaign = next(made, None) or api.call("POST", "/campaigns", fields)
    if launch and campaign["status"] == "draft":
        api.call("POST", f"/campaigns/{campaign['id']}/launch")
    return str(campaign["id"])
