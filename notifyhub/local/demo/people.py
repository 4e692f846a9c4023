"""Scenes about respecting the person: consent, sleep, volume and language."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from notifyhub.local.demo.sending import order
from notifyhub.local.demo.stage import Stage, statuses_of

# Never more than five hours apart, so it is always deep night in one of them.
ZONES = (
    *("Pacific/Honolulu", "America/Vancouver", "America/Chicago", "America/Sao_Paulo"),
    *("Europe/London", "Africa/Nairobi", "Asia/Kolkata", "Asia/Tokyo", "Pacific/Auckland"),
)
OFFER = {"headline": "Free delivery this weekend", "code": "WEEKEND"}


def night_zone(now: datetime) -> ZoneInfo:
    return min(map(ZoneInfo, ZONES), key=lambda zone: abs(now.astimezone(zone).hour - 3))


def opt_out(stage: Stage) -> None:
    stage.say("Finn has turned off text messages about orders.")
    finn = stage.person("Finn")
    choice = {"categories": {"orders": {"sms": False}}}
    stage.api.call("PATCH", f"/users/{finn.id}/preferences", choice)
    timeline = stage.send(
        "order_shipped", finn, "order-8817:shipped", data=order(8817), channels=["email", "sms"]
    )
    seen = [message.channel for message in stage.arrivals(finn)], statuses_of(timeline)
    wanted = ["email"], ["delivered", "skipped (opted_out)"]
    stage.expect("He got the email and no text", seen, wanted)


def quiet_hours(stage: Stage) -> None:
    now = datetime.now(UTC)
    zone = night_zone(now)
    city = zone.key.partition("/")[2].replace("_", " ")
    stage.say(f"It is {now.astimezone(zone):%H:%M} in {city}, and Gita sleeps from 22:00 to 08:00.")
    night = {"quiet_hours": {"start": "22:00", "end": "08:00"}}
    gita = stage.person("Gita", "apns", timezone=zone.key, preferences=night)
    offer = stage.post("promo", gita, "weekend:gita", data=OFFER, channels=["push"])
    (push,) = stage.follow(offer, held_for="quiet_hours").deliveries
    stage.send("login_code", gita, "login:gita", data={"code": "482913"}, channels=["sms"])
    arrived = [(message.channel, message.body[:6]) for message in stage.arrivals(gita)]
    held = push.standing, push.due_at and push.due_at.astimezone(zone).hour
    stage.expect("The offer waits for her morning", held, ("scheduled (quiet_hours)", 8))
    stage.expect("The login code that she asked for went at once", arrived, [("sms", "482913")])


def cap(stage: Stage) -> None:
    stage.say("Three teams have an offer for Hugo. The catalog allows two marketing pushes a day.")
    hugo = stage.person("Hugo", "fcm")
    offers = {"shoes": "New shoes are in", "books": "Books at half price", "tea": "Try our teas"}
    timelines = []
    for team, headline in offers.items():
        data = {"headline": headline, "code": team.upper()}
        timelines.append(stage.send("promo", hugo, f"{team}:hugo", data=data, channels=["push"]))
    seen = len(stage.arrivals(hugo)), statuses_of(*timelines)
    wanted = 2, ["delivered", "delivered", "skipped (frequency_cap)"]
    stage.expect("He got two, and the third was stopped", seen, wanted)


def digest(stage: Stage) -> None:
    stage.say("42 people like Iris's post within five seconds. Here are the first and the last.")
    iris = stage.person("Iris", "apns")
    likes = [
        stage.event("post_liked", iris, f"like:{actor}", data={"actor": actor, "post_id": 7})
        for actor in ("Ana", *(f"fan-{number}" for number in range(2, 43)))
    ]
    results = stage.api.call("POST", "/notifications/batch", {"notifications": likes})["results"]
    timelines = [
        stage.follow(like["id"], show=like in (results[0], results[-1])) for like in results
    ]
    bodies = [message.body for message in stage.arrivals(iris)]
    stage.expect("She got one push for them all", bodies, ["Ana and 41 more liked your post."])
    wanted = ["skipped (digested)"] * 41 + ["delivered"]
    stage.expect("Each like is accounted for", statuses_of(*timelines), wanted)


def spanish(stage: Stage) -> None:
    stage.say("Julia's locale is es-MX. The template has no such translation, but it has es.")
    julia = stage.person("Julia", "apns", locale="es-MX")
    stage.send(
        "order_shipped", julia, "order-8818:shipped", data=order(8818), channels=["push", "email"]
    )
    titles = [message.title for message in stage.arrivals(julia)]
    wanted = ["Tu pedido va en camino", "El pedido 8818 ya ha salido"]
    stage.expect("Her push and her email are in Spanish", titles, wanted)
