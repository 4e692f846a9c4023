import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from notifyhub.campaigns.lists import add_to_list
from notifyhub.campaigns.models import Campaign
from notifyhub.catalog import STARTER
from notifyhub.catalog.applying import apply_file
from notifyhub.catalog.current import forget
from notifyhub.console.models import AuditEntry
from notifyhub.imports.models import Upload
from notifyhub.imports.uploads import run_upload
from notifyhub.producers.models import Producer
from preferences.models import Recipient
from tests.console.conftest import words
from tests.support.forms import filled, submit

ADD = "/admin/campaigns/campaign/add/"
USUAL = {
    "name": "Spring",
    "type": "promo",
    "data-headline": "Sale",
    "data-code": "007",
    "audience-start": "all",
    "do": "save",
}
SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]]}


@pytest.fixture
def marketer(db, member):
    apply_file(STARTER)
    add_to_list("staff", [])
    yield member("Marketing")
    forget()


@pytest.fixture
def clock(time_machine):
    time_machine.move_to("2027-02-01 12:00 +00:00")


def draft(browser, fields=None):
    reply = submit(browser, ADD, USUAL | (fields or {}))
    assert reply.status_code == 302, [form.errors for form in reply.context["campaign_form"].forms]
    return Campaign.objects.latest("created_at")


def url(campaign, page):
    return f"/admin/campaigns/campaign/{campaign.pk}/{page}/"


def steer(browser, campaign, action):
    reply = browser.post(url(campaign, "steer"), {"do": action}, follow=True)
    if reply.status_code == 200 and not reply.redirect_chain:
        reply = submit(browser, reply, {"confirmed": "yes"}, follow=True)
    campaign.refresh_from_db()
    return reply


def conditions(name, *rows):
    parts = zip(("field", "op", "value"), zip(*rows, strict=True), strict=True)
    return {f"audience-{name}.{part}": cells for part, cells in parts}


def test_the_fields_become_what_the_api_takes(marketer):
    rows = [
        ("plan", "in", "pro, team"),
        ("email_verified", "eq", "Yes"),
        ("created_at", "gte", "2026-01-01"),
        ("phone", "absent", ""),
    ]
    place = {"place": "near", "lat": "40.4", "lon": "-3.7", "radius_km": "2.5", "kind": "home"}
    campaign = draft(
        marketer,
        conditions("where", *rows)
        | {f"audience-{name}": value for name, value in place.items()}
        | {"audience-exclude_list": "staff", "locales": "es", "data_es-headline": "Rebajas"}
        | {"rate": "10/s", "unsubscribed": "1.5", "bounced": ""},
    )

    assert campaign.audience == {
        "where": [
            {"field": "attributes.plan", "op": "in", "value": ["pro", "team"]},
            {"field": "email_verified", "op": "eq", "value": True},
            {"field": "created_at", "op": "gte", "value": "2026-01-01T00:00:00Z"},
            {"field": "phone", "op": "exists", "value": False},
        ],
        "near": {"lat": 40.4, "lon": -3.7, "radius_m": 2500, "kind": "home"},
        "exclude": {"list": "staff"},
    }
    assert campaign.data == {"headline": "Sale", "code": "007"}
    assert campaign.data_by_locale == {"es": {"headline": "Rebajas"}}
    assert campaign.guard == {"unsubscribed": 0.015, "bounced": None}


@pytest.mark.parametrize(
    ("fields", "schedule"),
    [
        ({"when": "at", "moment": "2027-07-01T09:00"}, {"at": "2027-07-01T09:00:00+02:00"}),
        (
            {"when": "local_time", "moment": "2027-03-01T09:00"},
            {"local_time": "2027-03-01T09:00:00"},
        ),
        (
            {"when": "weekly", "days": ["1", "0"], "clock": "09:30"},
            {"cron": "30 9 * * 1,0", "timezone": "Europe/Madrid"},
        ),
    ],
)
@pytest.mark.usefixtures("clock")
def test_a_schedule_is_picked_and_survives_an_edit(marketer, fields, schedule):
    fields = {f"schedule-{k}": v for k, v in (fields | {"zone": "Europe/Madrid"}).items()}
    campaign = draft(marketer, fields)
    submit(marketer, url(campaign, "edit"), {"name": "Renamed", "do": "save"})

    campaign.refresh_from_db()
    assert (campaign.name, campaign.schedule) == ("Renamed", schedule)


@pytest.mark.parametrize(
    "audience",
    [
        {"where": [{"field": "attributes.n", "op": "in", "value": [1, "a,b"]}]},
        {"list": "staff", "exclude": {"near": {"lat": 1, "lon": 2, "radius_m": 30}}},
        {"any": [{"list": "staff"}, {"where": [{"field": "name", "op": "exists"}]}]},
        {"list": "staff", "exclude": {"any": [{"list": "staff"}]}},
        {"any": [{"where": [{"field": "attributes.n", "op": "contains", "value": 1}]}]},
    ],
)
@pytest.mark.usefixtures("clock")
def test_editing_keeps_what_only_the_api_can_say(marketer, audience):
    fields = {
        "data": {"headline": "a\nb", "items": [{"sku": 1}], "shop": {"open": True, "name": "A"}},
        "data_by_locale": {"es": {"shop": {"open": False, "name": "B"}}},
        "audience": audience,
        "schedule": {"at": "2027-03-01T09:00:30+01:00"},
    }
    shop = Producer.objects.create(name="shop")
    campaign = Campaign.objects.create(producer=shop, name="x", type="promo", **fields)

    assert submit(marketer, url(campaign, "edit"), {"do": "save"}).status_code == 302

    assert Campaign.objects.values(*fields).get() == fields


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        (conditions("where", ("plan", "eq", "pro"), ("phone", "eq", "12")), "Row 2:"),
        ({"audience-start": "list"}, "Choose a list"),
        ({"audience-start": ""}, "required"),
        ({"audience-place": "near", "audience-lat": "99"}, "latitude"),
        ({"schedule-when": "at", "schedule-moment": "2020-01-01T09:00"}, "in the past"),
        ({"schedule-when": "cron", "schedule-cron": "daily"}, "five fields"),
        ({"rate": "fast"}, "is not a rate"),
        ({"type": "login_code"}, "valid choice"),
    ],
)
def test_a_mistake_is_named_and_keeps_what_was_typed(marketer, fields, said):
    reply = submit(marketer, ADD, USUAL | fields)

    assert said in words(reply)
    assert filled(reply)["name"] == ["Spring"]
    assert "type" in fields or filled(reply)["data-code"] == ["007"]
    assert not Campaign.objects.exists()


def import_as_shown(marketer):
    upload = Upload.objects.get()
    submit(marketer, f"/admin/imports/upload/{upload.pk}/change/", {"do": "import"})
    run_upload(upload.pk)


def test_uploads_survive_a_mistake_and_a_launch_waits_for_the_import(marketer):
    uploads = {
        "audience-start": "upload",
        "upload-file": SimpleUploadedFile("fair.csv", b"email\na@example.com\nb@example.com"),
        "upload-list_name": "fair",
        "audience-place": "within",
        "audience-area_file": SimpleUploadedFile("a.geojson", json.dumps(SQUARE).encode()),
    }
    refused = submit(marketer, ADD, USUAL | uploads | {"name": ""})
    submit(marketer, refused, {"name": "Fair", "do": "save"})
    campaign = Campaign.objects.get()
    assert campaign.audience == {"list": "fair", "within": {"geojson": SQUARE, "kind": "last"}}

    submit(marketer, url(campaign, "edit"), {"audience-place": "", "do": "save"})
    assert "still being imported" in words(steer(marketer, campaign, "launch"))
    import_as_shown(marketer)
    assert "2 users in the audience" in marketer.text(url(campaign, "forecast"))
    steer(marketer, campaign, "launch")
    assert campaign.status == "running"


def test_marketings_upload_cannot_redirect_a_users_messages(marketer):
    for name in "abc":
        Recipient.objects.create(external_id=name, email=f"{name}@example.com")
    rows = ["a,me@example.com,", "b,,+12025550123", "c,C@example.com,", "d,d@example.com,"]
    file = SimpleUploadedFile("users.csv", "\n".join(["user_id,email,phone", *rows]).encode())
    marketer.post("/admin/imports/upload/add/", {"file": file, "list_name": "fair"})
    import_as_shown(marketer)

    people = Recipient.objects.order_by("external_id")
    assert [(p.email.lower(), p.phone) for p in people] == [
        (f"{n}@example.com", "") for n in "abcd"
    ]
    assert [p.external_id for p in people.filter(memberships__list__name="fair")] == ["c", "d"]
    assert Upload.objects.get().tally.refused == 2


def test_nobody_launches_or_overwrites_a_change_that_they_have_not_seen(marketer):
    campaign = draft(marketer)
    form = marketer.get(url(campaign, "edit"))
    question = marketer.post(url(campaign, "steer"), {"do": "launch"})
    submit(marketer, url(campaign, "edit"), {"data-code": "NEW", "do": "save"})

    assert "Someone changed" in words(submit(marketer, form, {"do": "save"}))
    assert "Someone changed" in words(submit(marketer, question, {"confirmed": "1"}, follow=True))
    assert Campaign.objects.values_list("status", "data__code").get() == ("draft", "NEW")


def test_a_running_campaign_changes_only_its_pace_and_can_be_copied(marketer):
    campaign = draft(marketer)
    opened_as_draft = marketer.get(url(campaign, "edit"))
    steer(marketer, campaign, "launch")

    late = submit(marketer, opened_as_draft, {"data-headline": "Late", "do": "save"})
    assert "its data is fixed" in words(late)
    submit(marketer, url(campaign, "edit"), {"rate": "5/s", "data-headline": "X", "do": "save"})
    submit(marketer, f"{ADD}?copy={campaign.pk}", {"do": "save"})

    assert set(Campaign.objects.values_list("name", "status", "rate", "data__headline")) == {
        ("Spring", "running", "5/s", "Sale"),
        ("Copy of Spring", "draft", "5/s", "Sale"),
    }
    assert "cannot be launched" in words(steer(marketer, campaign, "launch"))


def test_only_marketing_acts_and_it_exports_nobodys_messages(marketer, member, staff):
    campaign = draft(marketer)
    for role in ("Support", "Ops"):
        browser = member(role)
        for action in ("launch", "pause", "resume", "cancel"):
            assert steer(browser, campaign, action).status_code == 403
        for address in (ADD, url(campaign, "edit"), url(campaign, "test"), url(campaign, "change")):
            browser.post(address, USUAL)
    for page in ("change", "progress", "forecast", "results"):
        assert member("Support").get(url(campaign, page)).status_code == 403

    assert marketer.get(url(campaign, "results")).status_code == 403
    assert staff.get(url(campaign, "results"))["Content-Type"].startswith("text/csv")
    logged = AuditEntry.objects.order_by("id").values_list("actor", "action")
    assert list(logged) == [("marketing", "drafted campaign"), ("sam", "exported campaign results")]


def test_leaving_a_form_that_came_back_unsaved_asks_first(marketer):
    assert "data-unsaved" not in marketer.get(ADD).text
    assert "data-unsaved" in submit(marketer, ADD, USUAL | {"rate": "fast"}).text


def test_alternatives_are_typed_described_and_kept_out_of_the_audit_log(marketer):
    rows = [("tags", "contains", "vip"), ("email", "eq", "ada@example.com")]
    campaign = draft(marketer, conditions("any_where", *rows) | {"audience-exclude_list": "staff"})

    assert campaign.audience == {
        "any": [
            {"where": [{"field": "attributes.tags", "op": "contains", "value": "vip"}]},
            {"where": [{"field": "email", "op": "eq", "value": "ada@example.com"}]},
        ],
        "exclude": {"list": "staff"},
    }
    assert (
        "(all users whose tags has the item vip) or (all users whose email is ada@example.com), "
        "except the list “staff”"
    ) in marketer.text(url(campaign, "change"))
    wrong = conditions("any_where", rows[0], ("phone", "eq", "12"))
    assert "Row 2:" in words(submit(marketer, url(campaign, "edit"), wrong | {"do": "save"}))
    submit(marketer, url(campaign, "edit"), conditions("any_where", rows[0]) | {"do": "save"})
    logged = AuditEntry.objects.get(action="changed campaign").detail
    assert "[not logged]" in logged
    assert "ada@" not in logged


def test_the_form_suggests_a_few_lists_by_the_start_of_their_names(marketer):
    for name in (*(f"doc:{n}" for n in range(60)), "Spring_sale", "Springs"):
        add_to_list(name, [])

    def suggested(page):
        return [
            each.name for each in page.context["campaign_form"].audience.suggested_lists()["list"]
        ]

    assert len(suggested(marketer.get(ADD))) == 50
    typed = submit(marketer, ADD, USUAL | {"do": "preview", "audience-list": "spring_"})
    assert suggested(typed) == ["Spring_sale"]
    assert '<option value="Spring_sale">' in typed.text
    unknown = submit(marketer, ADD, USUAL | {"audience-start": "list", "audience-list": "Spring"})
    assert 'no list called "Spring"' in words(unknown)
