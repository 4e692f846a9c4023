"""Scenes about followers, sequences and tenants."""

from typing import Any

from notifyhub.local.demo.api import Api
from notifyhub.local.demo.stage import Person, Stage, statuses_of


def followers(stage: Stage) -> None:
    stage.say("Quinn, Rosa, Sven and Tara follow a document. Tara leaves. Quinn and Rosa comment.")
    people = [stage.person(name, "apns") for name in ("Quinn", "Rosa", "Sven", "Tara")]
    quinn, rosa, sven, tara = people
    stage.api.call("POST", "/lists/doc:7/members", {"user_ids": [each.id for each in people]})
    stage.api.call("DELETE", f"/lists/doc:7/members/{tara.id}")
    comment = {"type": "doc_commented", "list": "doc:7", "data": {"doc_id": 7, "title": "Roadmap"}}
    for author in (quinn, rosa, quinn):
        key = f"doc-7:comment:{author.id}"
        stage.api.call(
            "POST", "/broadcasts", comment | {"idempotency_key": key, "actor": author.id}
        )
    stage.say("Each comment is one call, and Quinn's is sent again. Here are Sven's two timelines.")
    for person in people:
        for id in _notifications(stage, person):
            stage.follow(id, show=person is sven)
    got = {each.id: [message.body for message in stage.arrivals(each)] for each in people}
    both = ["Quinn and 1 more commented on Roadmap."]
    stage.expect("Sven got one push, naming the first and counting the rest", got["sven"], both)
    others = ["Rosa commented on Roadmap."], ["Quinn commented on Roadmap."]
    stage.expect("Each author heard only of the other", (got["quinn"], got["rosa"]), others)
    stage.expect("Tara got nothing", got["tara"], [])


def cart(stage: Stage) -> None:
    stage.say("Uma leaves a cart. The sequence reminds her after a second, and again after a day.")
    uma = stage.person("Uma")
    _track(stage, uma, "cart_abandoned", item="kettle")
    stage.until(lambda: _notifications(stage, uma), "No reminder was made.")
    stage.follow(_notifications(stage, uma)[0])
    before = _run(stage, uma)
    stage.say(f"Her run is {before['status']} for the second reminder when she orders.")
    _track(stage, uma, "order_placed")
    after = _run(stage, uma)
    subjects = [message.subject for message in stage.arrivals(uma)]
    stage.expect("She got one reminder", subjects, ["Still want the kettle?"])
    seen = before["status"], after["status"], after["wakes_at"]
    stage.expect("Her order stopped the run before the second", seen, ("waiting", "stopped", None))
    counts = stage.api.call("GET", "/sequences/abandoned_cart")["counts"]
    stage.expect("The sequence counts her toward its goal", counts["goal_met"], 1)


def tenants(stage: Stage) -> None:
    stage.say("Wen works for Acme and for Globex, whose people get no email about activity.")
    no_email = {"categories": {"social": {"email": False}}}
    stage.api.call("PUT", "/tenants/acme", {"name": "Acme"})
    stage.api.call("PUT", "/tenants/globex", {"name": "Globex", "preferences": no_email})
    wen = stage.person("Wen")
    tasks = {"acme": "Order anvils", "globex": "Book the launch"}
    posted = [
        stage.post("task_assigned", wen, f"task:{tenant}", tenant=tenant, data={"task": task})
        for tenant, task in tasks.items()
    ]
    stage.say("He opens each company's app, and reads what is in its inbox.")
    apps = {tenant: _app(stage, wen, tenant) for tenant in (*tasks, None)}
    stage.until(lambda: all(apps[each].every("/me/inbox") for each in tasks), "An inbox is empty.")
    shown = {name: [m["body"] for m in app.every("/me/inbox")] for name, app in apps.items()}
    for app in apps.values():
        app.call("POST", "/me/inbox/read")
    _, globex = map(stage.follow, posted)
    wanted = {"acme": [tasks["acme"]], "globex": [tasks["globex"]], None: []}
    stage.expect(
        "Each token sees only its tenant's message, and one without sees none", shown, wanted
    )
    subjects = [message.subject for message in stage.arrivals(wen)]
    stage.expect("Acme's email has its name", subjects, ["A new task at Acme"])
    stopped = ["delivered", "skipped (opted_out)"]
    stage.expect("Globex's default stopped its email", statuses_of(globex), stopped)


def _notifications(stage: Stage, person: Person) -> list[str]:
    """Oldest first."""
    return [each["id"] for each in stage.api.every(f"/notifications?user_id={person.id}")][::-1]


def _track(stage: Stage, person: Person, name: str, **data: object) -> None:
    event = {"name": name, "user_id": person.id, "idempotency_key": f"cart-7:{name}"}
    stage.api.call("POST", "/events", event | {"data": {"cart_id": 7, **data}})


def _run(stage: Stage, person: Person) -> Any:
    (run,) = stage.api.every(f"/sequence-runs?user_id={person.id}")
    return run


def _app(stage: Stage, person: Person, tenant: str | None) -> Api:
    issued = stage.api.call("POST", f"/users/{person.id}/token", {"tenant": tenant})
    return Api(stage.stack.url, issued["token"])
