"""Scenes about a ride: the cheapest fast channel first, and the next only if it is needed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from websockets.sync.client import ClientConnection, connect

from notifyhub.local.demo.stage import TIMEOUT, Person, Stage, statuses_of

RIDE = {"ride_id": 7, "driver": "Sam", "minutes": 2}
WORDS = "Sam is 2 min away."


def online(stage: Stage) -> None:
    stage.say("Kim has the app open as her driver arrives. The chain is in-app, push, then SMS.")
    kim = stage.person("Kim", "apns")
    with _open_app(stage, kim) as app:
        ride = stage.post("driver_arriving", kim, "ride-7:kim", data=RIDE)
        shown = _show_next(app)
        timeline = stage.follow(ride)
    stage.expect("Her app showed it, over its socket", shown, WORDS)
    wanted = ["delivered", "skipped (not_needed)", "skipped (not_needed)"]
    stage.expect(
        "She got nothing else", (len(stage.arrivals(kim)), statuses_of(timeline)), (0, wanted)
    )


def offline(stage: Stage) -> None:
    stage.say("Leo's app is closed, and Apple no longer knows his phone. He opens the app later.")
    leo = stage.person("Leo", "apns", dead="apns")
    ride = stage.post("driver_arriving", leo, "ride-7:leo", data=RIDE)
    stage.until(lambda: stage.sandbox.messages(to=leo.phone), "No text was sent.")
    with _open_app(stage, leo) as app:
        shown = _show_next(app)
        timeline = stage.follow(ride)
    seen = statuses_of(timeline)[1], [message.channel for message in stage.arrivals(leo)]
    stage.expect("The push failed, so he got the SMS", seen, ("failed (invalid_address)", ["sms"]))
    stage.expect("The message was waiting in his inbox", shown, WORDS)


@contextmanager
def _open_app(stage: Stage, person: Person) -> Iterator[ClientConnection]:
    url = stage.api.call("POST", f"/users/{person.id}/token", {})["socket_url"]
    with connect(url, proxy=None) as app:
        _next(app, "ready")
        yield app


def _show_next(app: ClientConnection) -> str:
    message = _next(app, "message")["message"]
    app.send(json.dumps({"type": "ack", "id": message["id"]}))
    return str(message["body"])


def _next(app: ClientConnection, type: str) -> Any:
    while (frame := json.loads(app.recv(TIMEOUT)))["type"] != type:
        pass
    return frame
