"""That the demo can fail. tests/deploy runs the whole of it, from a wheel."""

import signal
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from notifyhub.local.demo import people, runner, script
from notifyhub.local.demo.stage import Scene


def test_it_is_always_night_in_the_zone_that_is_chosen():
    for half_hours in range(2 * 24 * 366):
        now = datetime(2028, 1, 1, tzinfo=UTC) + timedelta(minutes=30 * half_hours)
        assert 0 <= now.astimezone(people.night_zone(now)).hour <= 6


def test_a_false_claim_an_error_silence_and_a_stray_message_each_fail_it(
    hub, live_server, run, monkeypatch
):
    hub.send("order", hub.user(), "sms")  # the vendor has it, and no receipt confirms it
    stack = SimpleNamespace(
        url=live_server.url, api_key=hub.key, sandbox_url=hub.sandbox.url, log=lambda name: "Boom"
    )
    scenes = [
        Scene("Good", lambda stage: stage.expect("One is one", 1, 1)),
        Scene("False", lambda stage: stage.expect("One is two", 1, 2)),
        Scene("Refused", lambda stage: stage.post("nothing", stage.person("Ada"), "key")),
        Scene("Silent", lambda stage: None),
    ]
    monkeypatch.setattr(runner, "throwaway_stack", lambda: nullcontext(stack))
    monkeypatch.setattr(script, "SCENES", scenes)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    ran = run("demo")

    assert ran.code == 1
    assert ran.err == f"These scenes went wrong: False; Refused; Silent; {script.FINALE.title}."
    assert "FAILED: One is two. Expected 2; saw 1." in ran.out
    assert "answered 400" in ran.out
    assert "The end of web's log\n  Boom" in ran.out
