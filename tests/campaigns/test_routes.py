import math
from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from notifyhub.campaigns.models import Campaign, Location
from tests.campaigns.desk import errors
from tests.campaigns.people import near, polygon, where, within
from tests.support.hub import everywhere

MISTAKES = [
    ({"audiance": {}}, "audiance", "no such field"),
    ({"type": "nope"}, "type", "no such type"),
    ({"name": ""}, "name", "blank"),
    ({"audience": {}}, "audience", "cannot be empty"),
    ({"audience": where("plan", "eq", 1)}, "audience.where.0.field", "plan"),
    ({"audience": where("name", "like", "a")}, "audience.where.0.op", "like"),
    ({"audience": within({"type": "Point"})}, "audience.within.geojson", "Polygon"),
    ({"audience": where("name", "eq", "a\0")}, "audience", "NUL"),
    ({"rate": "fast"}, "rate", "100/s"),
    ({"rate": "0/s"}, "rate", "above zero"),
    ({"rate": 500}, "rate", "string"),
    ({"expires_at": "2020-01-01T00:00:00Z"}, "expires_at", "in the past"),
    ({"data": []}, "data", "object"),
    ({"data_by_locale": {"klingon": {}}}, "data_by_locale.klingon", "locale"),
    ({"data_by_locale": {"es": "hola"}}, "data_by_locale.es", "object"),
    ({"data_by_locale": {"pt-BR": {}, "pt_br": {}}}, "data_by_locale.pt_br", "twice"),
    ({"guard": {"bounced": 5}}, "guard.bounced", "between 0 and 1"),
    ({"schedule": {}}, "schedule", "one of"),
    ({"schedule": {"at": "x", "cron": "y"}}, "schedule", "one of"),
    ({"schedule": {"every": "day"}}, "schedule.every", "Unknown key"),
    ({"schedule": {"at": "2020-01-01T00:00:00Z"}}, "schedule.at", "in the past"),
    ({"schedule": {"at": "2190-01-01T00:00:00Z"}}, "schedule.at", "one year"),
    ({"schedule": {"at": "0001-01-01T00:00:00+10:00"}}, "schedule.at", "offset"),
    ({"schedule": {"at": "2190-01-01T00:00"}}, "schedule.at", "offset"),
    ({"schedule": {"local_time": "2020-01-01T09:00"}}, "schedule.local_time", "every zone"),
    ({"schedule": {"local_time": "2190-01-01T09:00Z"}}, "schedule.local_time", "no offset"),
    ({"schedule": {"local_time": "2190-01-01"}}, "schedule.local_time", "date and time"),
    ({"schedule": {"cron": "0 25 * * *", "timezone": "UTC"}}, "schedule.cron", "Bad hour"),
    ({"schedule": {"cron": "0 9 30 2 *", "timezone": "UTC"}}, "schedule.cron", "day-of-month"),
    ({"schedule": {"cron": "* * * * * *", "timezone": "UTC"}}, "schedule.cron", "five fields"),
    ({"schedule": {"cron": "0 9 * * 1L/2", "timezone": "UTC"}}, "schedule.cron", "1L/2"),
    ({"schedule": {"cron": "0 9 * * *"}}, "schedule.timezone", "Europe/Madrid"),
    ({"schedule": {"cron": "0 9 * * *", "timezone": "Mars"}}, "schedule.timezone", "Unknown"),
]


def test_each_mistake_is_named_and_nothing_is_stored(desk):
    for fields, field, words in MISTAKES:
        found = errors(desk.post(**fields))
        said = " ".join(text for name, text in found.items() if name.startswith(field))
        assert words in said, (fields, found)
    assert not Campaign.objects.exists()


def test_a_draft_is_shown_as_given_and_sends_nothing(desk, hub):
    desk.people(1)
    fields = {
        "name": "Weekly",
        "type": "letter",
        "data": {"text": "hi"},
        "data_by_locale": {"es": {"text": "hola"}},
        "audience": where("attributes.plan", "ne", "pro"),
        "schedule": {"cron": "0 9 * * 1", "timezone": "Europe/Madrid"},
        "rate": "500/s",
        "expires_at": "2190-01-01T00:00:00Z",
    }
    campaign = desk.draft(**fields)
    desk.work()
    assert campaign == desk.get(campaign) == campaign | fields | {"status": "draft"}
    assert campaign["guard"]["bounced"] == 0.05
    assert not desk.received()

    changed = desk.patch(campaign, name="Daily", rate=None, guard={"bounced": None}).json()
    guard = campaign["guard"] | {"bounced": None}
    assert changed == campaign | {"name": "Daily", "rate": None, "guard": guard}
    assert "audience.list" in errors(desk.patch(campaign, audience={"list": "none"}))
    assert desk.get(campaign) == changed


def test_an_audience_may_be_larger_than_data(desk):
    turns = [math.tau * step / 5000 for step in range(5000)]
    desk.draft(audience=within(polygon([(math.cos(turn), math.sin(turn)) for turn in turns])))


def test_campaigns_are_listed_newest_first_with_their_counts(desk, hub):
    desk.people(2)
    sent, draft = desk.launch(), desk.draft()
    desk.work()
    listed = hub.api("GET", "/campaigns").json()["results"]
    assert [(c["id"], c["counts"]["sent"]) for c in listed] == [(draft["id"], 0), (sent["id"], 2)]
    assert hub.api("GET", "/campaigns?status=draft").json()["results"] == [draft]
    assert desk.ask({"id": uuid4()}, "launch").status_code == 404
    assert hub.api("GET", "/campaigns", key="wrong").status_code == 401


def test_launch_refuses_what_cannot_be_sent(desk, hub):
    schema = {"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}
    badge = {"push": {"title": "Hi", "body": "Hi", "badge": "{{ data.text }}"}}
    plain = everywhere("offers", channels=["push"])
    hub.catalog(
        strict=plain | {"schema": schema},
        badged=plain | {"templates": plain["templates"] | {"es": badge}},
        chained=everywhere("offers") | {"channels": ["push"], "fallback": [{"channel": "sms"}]},
        digested=plain | {"digest": {"window": "1m"}},
    )
    for fields, field, words in [
        ({"type": "alert"}, "type", "critical"),
        ({"type": "chained"}, "type", "fallback"),
        ({"type": "digested"}, "type", "digests"),
        ({"type": "strict", "data": {}}, "data.text", "required"),
        (
            {"type": "strict", "data_by_locale": {"es": {"text": 1}}},
            "data_by_locale.es.text",
            "str",
        ),
        ({"type": "badged"}, "data", "es.push.badge"),
    ]:
        campaign = desk.draft(**fields)
        assert words in errors(desk.ask(campaign, "launch"))[field]
        assert field in errors(desk.ask(campaign, "forecast"))
        assert desk.get(campaign)["status"] == "draft"


def test_launch_refuses_a_time_that_has_passed_since_the_draft_was_made(desk, time_machine):
    campaign = desk.draft(schedule={"at": (timezone.now() + timedelta(hours=1)).isoformat()})
    time_machine.move_to(timezone.now() + timedelta(hours=2))
    assert "in the past" in errors(desk.ask(campaign, "launch"))["schedule.at"]


def test_sensitive_data_is_refused_before_it_is_stored(desk, hub):
    hub.catalog(news=everywhere("offers", channels=["push"], sensitive=["card.pin"]))
    secret = {"card": {"pin": "1234"}}
    assert "sensitive" in errors(desk.post(data=secret))["data.card.pin"]
    assert "data_by_locale.es.card.pin" in errors(desk.post(data_by_locale={"es": secret}))
    assert "data.card.pin" in errors(desk.patch(desk.draft(), data=secret))
    assert Campaign.objects.get().data == {"text": "hi"}


def test_an_impossible_change_of_status_is_named(desk):
    finished = desk.launch()
    desk.work()
    desk.people(1)
    draft, running, cancelled = desk.draft(), desk.launch(), desk.do(desk.draft(), "cancel")
    for campaign, status, actions in [
        (draft, "draft", ["pause", "resume"]),
        (running, "running", ["launch"]),
        (finished, "finished", ["launch", "pause", "resume", "cancel"]),
        (cancelled, "cancelled", ["launch", "pause", "resume"]),
    ]:
        for action in actions:
            said = errors(desk.ask(campaign, action), 409)["status"]
            assert said.startswith(f"A {status} campaign cannot be {action[:5]}")
    assert "its data is fixed" in errors(desk.patch(running, data={}), 409)["status"]
    assert desk.patch(running, name="New", data={"text": "hi"}).status_code == 200


def test_reported_positions_choose_a_campaigns_audience(desk, hub):
    close, moved = desk.people(2)
    old = (timezone.now() - timedelta(hours=1)).isoformat()
    madrid, paris = {"lat": 40.4168, "lon": -3.7038}, {"lat": 48.85, "lon": 2.35}
    reports = [
        {"user_id": close.external_id, "at": old, **madrid},
        {"user_id": close.external_id, "kind": "home", **paris},
        {"user_id": moved.external_id, **paris},
        {"user_id": moved.external_id, "at": old, "kind": "last", **madrid},
        {"user_id": "nobody", **madrid},
        {"user_id": close.external_id, "lat": 91, "lon": 0},
        {"user_id": close.external_id, "lat": "1", "lon": 10**400},
        {"user_id": close.external_id, "lat": 1, "lon": 10**400},
        {"user_id": close.external_id, "kind": "gym", **madrid},
    ]
    results = hub.api("POST", "/locations", {"locations": reports}).json()["results"]

    assert results[:4] == [{"status": 200}] * 4
    named = [list(result["error"]["errors"]) for result in results[4:]]
    assert named == [["user_id"], ["lat"], ["lat"], ["lon"], ["kind"]]
    assert Location.objects.count() == 3
    desk.launch(type="letter", audience=near(40.42, -3.70, 5000))
    desk.work()
    assert list(desk.received()) == [close.email]
