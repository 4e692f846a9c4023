"""The sample users. Their addresses are reserved for examples; some misbehave in the sandbox."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from typing import Any

from notifyhub.local.demo.api import Api, Refusal
from notifyhub.local.demo.people import night_zone

NAMES = ("Ada", "Ben", "Cleo", "Dev", "Eve", "Finn", "Gita", "Hugo", "Iris", "Julia", "Kim", "Leo")
SURNAMES = (
    *("Sample", "Example", "Specimen", "Demo", "Mock"),
    *("Trial", "Pattern", "Model", "Draft", "Proof"),
)
PLANS = ("free", "free", "pro", "free", "team")
CITIES = (
    ("Madrid", "es", "Europe/Madrid", 40.4168, -3.7038),
    ("London", "en", "Europe/London", 51.5072, -0.1276),
    ("Chicago", "en", "America/Chicago", 41.8781, -87.6298),
)


@dataclass(frozen=True, slots=True)
class Person:
    number: int
    name: str

    @property
    def id(self) -> str:
        return f"sample-{self.number + 1}"

    @property
    def email(self) -> str:
        mailbox = self.name.lower().replace(" ", ".")
        return f"{'bounce+' if self in BOUNCING else ''}{mailbox}@example.com"

    @property
    def phone(self) -> str:
        return f"+1{212 + self.number // 100 * 100}55501{self.number % 100:02}"

    @property
    def platform(self) -> str:
        return "apns" if self.number % 2 else "fcm"

    @property
    def token(self) -> str:
        start = "dead" if self in UNINSTALLED else "0000"
        return start + hashlib.sha256(self.id.encode()).hexdigest()[4:]


EVERYONE = [
    Person(number, f"{name} {surname}")
    for number, (surname, name) in enumerate(product(SURNAMES, NAMES))
]
ASLEEP, NO_TEXTS, UNLUCKY = EVERYONE[:3], EVERYONE[3:9], EVERYONE[9:13]
BOUNCING, UNINSTALLED, NO_PHONE = EVERYONE[13:17], EVERYONE[17:22], EVERYONE[22:30]
AWAKE = EVERYONE[len(ASLEEP) :]


def add_people(api: Api) -> None:
    results = api.call("POST", "/users/batch", {"users": [*map(_profile, EVERYONE)]})["results"]
    if refused := [result for result in results if result["status"] != 200]:
        raise Refusal(f"A sample user was refused: {refused[0]}")
    api.call("POST", "/locations", {"locations": [*map(_home, EVERYONE)]})


def _profile(person: Person) -> dict[str, Any]:
    city, locale, zone, *_ = CITIES[person.number % len(CITIES)]
    plan = PLANS[person.number % len(PLANS)]
    profile: dict[str, Any] = {
        "id": person.id,
        "name": person.name,
        "email": person.email,
        "phone": None if person in NO_PHONE else person.phone,
        "locale": locale,
        "timezone": zone,
        "attributes": {"plan": plan, "city": city, "orders": person.number * 7 % 23},
        "devices": [{"platform": person.platform, "token": person.token}],
    }
    if person in ASLEEP:
        profile["timezone"] = night_zone(datetime.now(UTC)).key
        profile["preferences"] = {"quiet_hours": {"start": "22:00", "end": "08:00"}}
    if person in NO_TEXTS:
        profile["preferences"] = {"categories": {"orders": {"sms": False}}}
    return profile


def _home(person: Person) -> dict[str, Any]:
    *_, lat, lon = CITIES[person.number % len(CITIES)]
    north, east = person.number % 11 - 5, person.number % 7 - 3
    return {"user_id": person.id, "kind": "home", "lat": lat + north / 100, "lon": lon + east / 100}
