"""A scene about reaching many: import, forecast, schedule, and an urgent message in the middle."""

from datetime import UTC, datetime, timedelta
from typing import Any

from notifyhub.local.demo.api import Refusal
from notifyhub.local.demo.stage import TIMEOUT, Stage

MADRID, LISBON = {"lat": 40.4168, "lon": -3.7038}, {"lat": 38.7223, "lon": -9.1393}
CUSTOMERS, NEARBY, UNSUBSCRIBED = 50, 40, 4  # each a subset of the one before
DOMAIN = "@customers.example.com"
LEAD = timedelta(seconds=3)


def overtaken(stage: Stage) -> None:
    _import_customers(stage)
    path = _draft(stage)
    _forecast(stage, path)
    lead = _launch(stage, path)
    stage.say(f"Beat starts it {lead.seconds} s later, at one email a minute.")
    stage.until(lambda: stage.api.call("GET", path)["counts"]["queued"], "It did not start.")

    kim = stage.person("Kim")
    waiting = stage.api.call("GET", path)["counts"]["queued"]
    stage.say(f"With {waiting} of its emails in the queue, Kim asks for a password reset.")
    stage.send("password_reset", kim, "reset:kim", data={"reset_url": "https://example.com/r/7"})
    (reset,) = stage.arrivals(kim)
    stage.api.call("PATCH", path, {"rate": "100/s"})
    reached = NEARBY - UNSUBSCRIBED
    stage.until(lambda: _is_over(stage.api.call("GET", path), reached), "The campaign did not end.")
    later = sum(seq > reset.seq for _, seq in _offers(stage))
    stage.say(f"The reset arrived ahead of {later} of them. The rate was then raised to finish.")
    stage.expect("The reset overtook the campaign", later > 0, True)
    wanted = sorted(f"customer{number}{DOMAIN}" for number in range(UNSUBSCRIBED, NEARBY))
    seen = sorted(address for address, _ in _offers(stage))
    stage.expect(f"The {reached} of the forecast got one email each", seen, wanted)


def _import_customers(stage: Stage) -> None:
    file = stage.stack.state_dir / "customers.csv"
    rows = [
        f"customer{n};Customer {n};customer{n}{DOMAIN};{'yes' if n < UNSUBSCRIBED else ''}"
        for n in range(CUSTOMERS)
    ]
    file.write_text("\r\n".join(["User ID;Name;E-mail;Unsubscribed", *rows]), "utf-8-sig")
    imported = stage.stack.run("users", "import", file, "--list", "customers")
    stage.say(f"Marketing imports a CSV file of {CUSTOMERS} customers, as Excel saved it.")
    stage.expect("Every row was imported", (imported.returncode, imported.stderr), (0, ""))
    places = [
        {"user_id": f"customer{n}", **(MADRID if n < NEARBY else LISBON)} for n in range(CUSTOMERS)
    ]
    stage.api.call("POST", "/locations", {"locations": places})


def _draft(stage: Stage) -> str:
    campaign = {
        "name": "Madrid opening",
        "type": "shop_opening",
        "data": {"street": "Gran Vía"},
        "audience": {"list": "customers", "near": MADRID | {"radius_m": 5000}},
        "rate": "1/m",
    }
    return f"/campaigns/{stage.api.call('POST', '/campaigns', campaign)['id']}"


def _forecast(stage: Stage, path: str) -> None:
    forecast = stage.api.call("POST", f"{path}/forecast")
    email = forecast["channels"]["email"]
    skipped = ", ".join(f"{count} {reason}" for reason, count in email["skipped"].items())
    stage.say(
        f"The forecast for those within 5 km of a new shop in Madrid: {forecast['audience']} "
        f"users, {email['send']} to be sent to, {skipped}, taking {forecast['duration']}."
    )
    seen = forecast["audience"], email["skipped"]
    wanted = NEARBY, {"opted_out": UNSUBSCRIBED}
    stage.expect("The forecast left out those far away, and saw the opt-outs", seen, wanted)


def _launch(stage: Stage, path: str, lead: timedelta = LEAD) -> timedelta:
    """Schedule and launch. If a busy machine misses the start time, retry with a later one."""
    start = datetime.now(UTC) + lead
    try:
        stage.api.call("PATCH", path, {"schedule": {"at": start.isoformat()}})
        stage.api.call("POST", f"{path}/launch")
    except Refusal:
        if datetime.now(UTC) < start or lead.seconds > TIMEOUT:
            raise
        return _launch(stage, path, 2 * lead)
    return lead


def _offers(stage: Stage) -> list[tuple[str, int]]:
    return [(m.to, m.seq) for m in stage.sandbox.messages() if m.to.endswith(DOMAIN)]


def _is_over(campaign: dict[str, Any], reached: int) -> bool:
    return bool(campaign["status"] == "finished" and campaign["counts"]["delivered"] >= reached)
