import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from notifyhub.campaigns.models import ListMember, RecipientList
from preferences.addresses import text_hash
from preferences.consent import Origin
from preferences.models import ConsentChange, Recipient
from preferences.recipients import save_recipients
from tests.imports.samples import users

OPTED_OUT = {"unsubscribed": True, "categories": {"offers": {"email": False}}}
MIXED = (
    "user_id,email,name,consent.offers.sms,unsubscribed\n"
    "1,,First,yes,no\n"
    "2,b@example.com,,yes,\n"
    "3,not an address,,,\n"
    "known,,New name,,yes\n"
    ",C@example.com,,,\n"
    "1,a@example.com,Second,no,\n"
    ",c@example.com,Cy,,\n"
)


def store(user_id, **patch):
    save_recipients([(user_id, patch)], Origin("user", "preference_page"))


def row_versions():
    with connection.cursor() as cursor:
        cursor.execute("SELECT ctid FROM preferences_recipient ORDER BY id")
        return cursor.fetchall()


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("phone", "4.41E+11", "turned this into an exponent"),
        ("phone", "4,41E+11", "turned this into an exponent"),
        ("phone", "7911123456", "no + and country code"),
        ("phone", "+12025550123.0", "a decimal number"),
        ("phone", "+1202555", "too few or too many digits"),
        ("user_id", "1.23457E+15", "an exponent"),
        ("user_id", "NULL", "a placeholder"),
        ("user_id", "x" * 256, "at most 255"),
        ("name", "x" * 256, "at most 255"),
        ("name", "\x1b[2J", r"'\x1b[2J'"),
        ("locale", "Klingon", "not a known locale"),
        ("timezone", "Madrid", "Unknown time zone"),
        ("unsubscribed", "maybe", "Write yes or no"),
        ("consent.offers.sms", "2", "Write yes or no"),
    ],
)
def test_a_bad_row_is_reported_and_the_others_are_stored(run, column, value, cause):
    outcome = run(f"email;{column}\na@example.com\nb@example.com;{value}\nc@example.com\n")

    assert f"Line 3 refused: {column} " in outcome.output
    assert cause in outcome.output
    assert outcome.error == "Refused 1 of 3 rows."
    assert set(users()) == {"a@example.com", "c@example.com"}


def test_a_row_with_no_key_or_too_many_cells_is_refused(run):
    output = run("name,user_id\nAnn,\nSmith, Bob,2\n").output

    assert "Line 2 refused: The row has no user_id, email or phone" in output
    assert "Line 3 refused: The row has 3 cells and the header 2" in output
    assert users() == {}


def test_a_region_completes_national_numbers_but_not_exponents(run):
    outcome = run("phone\n07911 123456\n+12025550123\n4.41E+11\n", "--region", "gb")

    assert set(users()) == {"+447911123456", "+12025550123"}
    assert "Line 4 refused" in outcome.output


def test_empty_cells_leave_fields_alone_and_attributes_merge(run):
    attributes = {"plan": "pro", "seats": 5, "vip": True, "city": "Oslo"}
    store("1", name="Ann", email="a@example.com", attributes=attributes, preferences=OPTED_OUT)

    run("user_id,name,email,unsubscribed,plan,seats,vip,city,zip\n1,Anne,,,,5,TRUE,Bergen,00123\n")

    assert users()["1"] == {
        "name": "Anne",
        "email": "a@example.com",
        "unsubscribed": True,
        "choices": {"offers": {"email": False}},
        "attributes": attributes | {"city": "Bergen", "zip": "00123"},
    }


def test_rows_without_an_id_match_by_email_then_phone(run):
    store("by-email", email="Ann@Example.com")
    store("same-phone", phone="+12025550101")
    store("by-phone", phone="+12025550102")

    run(
        "email,phone,name\nann@example.com,+12025550101,Ann\nbob@example.com,+12025550102,Bob\n"
        "Cy@Example.com,+12025550103,Cy\n,+12025550104,Di\n"
    )

    assert {user_id: user.get("name") for user_id, user in users().items()} == {
        "by-email": "Ann",
        "same-phone": None,
        "by-phone": "Bob",
        "cy@example.com": "Cy",
        "+12025550104": "Di",
    }


def test_an_address_that_several_users_have_is_refused(run):
    store("1", email="shared@example.com")

    outcome = run("user_id,email,name\n2,Shared@example.com,\n,shared@example.com,Who\n")

    assert "Line 3 refused: 2 users have the email shared@example.com" in outcome.output
    assert not Recipient.objects.filter(name="Who")


@pytest.mark.parametrize("between", ["", "x@example.com\ny@example.com\n"])
def test_two_people_who_share_a_phone_do_not_become_one(run, small_batches, between):
    outcome = run(f"email,phone\na@example.com,+12025550123\n{between}b@example.com,+12025550123\n")

    assert "belongs to the user a@example.com, who has another email" in outcome.output
    assert users()["a@example.com"]["email"] == "a@example.com"


def test_rows_for_one_user_apply_in_order_however_far_apart(run, small_batches):
    outcome = run(MIXED)

    assert "4 created, 0 updated, 0 unchanged, 2 merged with an earlier row" in outcome.output
    assert users()["1"] == {
        "name": "Second",
        "email": "a@example.com",
        "choices": {"offers": {"sms": False}},
    }


def test_a_second_import_writes_nothing(run, small_batches):
    run(MIXED, "--list", "spring")
    before = row_versions(), ConsentChange.objects.count(), ListMember.objects.count()

    outcome = run(MIXED, "--list", "spring")

    assert "0 created, 0 updated, 4 unchanged" in outcome.output
    assert (row_versions(), ConsentChange.objects.count(), ListMember.objects.count()) == before


def test_a_dry_run_writes_nothing_and_reports_what_the_import_then_does(run, small_batches):
    store("known", name="Old name")

    with CaptureQueriesContext(connection) as queries:
        dry = run(MIXED, "--dry-run", "--list", "spring")

    assert not [query for query in queries if "INSERT" in query["sql"] or "UPDATE" in query["sql"]]
    real = run(MIXED)
    assert "3 created, 1 updated" in real.output
    assert dry.output.replace("Dry run, nothing stored", "Done") == real.output
    assert dry.error == real.error


def test_the_list_gains_every_accepted_user_even_an_unchanged_one(run):
    store("1")
    store("absent")

    run("user_id,email\n1,\n2,\n3,bad\n", "--list", "spring")

    members = RecipientList.objects.get(name="spring").members
    assert set(members.values_list("recipient__external_id", flat=True)) == {"1", "2"}


def test_consent_changes_are_logged_as_an_import(run):
    store("old")

    run("user_id,unsubscribed,consent.offers.sms\nnew,no,yes\nold,yes,\n")

    fields = ("recipient__external_id", "source", "setting", "before", "after")
    assert list(ConsentChange.objects.values_list(*fields)) == [
        ("new", "import", "categories.offers.sms", None, True),
        ("old", "import", "unsubscribed", False, True),
    ]


@pytest.mark.parametrize("erased", [False, True])
def test_an_old_export_does_not_subscribe_anyone_again(run, erased):
    store("1", preferences=OPTED_OUT)
    if erased:
        Recipient.objects.update(external_id=None, erased_id=text_hash("1"))

    outcome = run("user_id,name,unsubscribed,consent.offers.email\n1,Ann,no,yes\n")

    assert users() == {
        "1": {"name": "Ann", "unsubscribed": True, "choices": {"offers": {"email": False}}}
    }
    assert "Line 2 accepted: The user opted out of all marketing, offers by email" in outcome.output
    assert outcome.error == ""


def test_the_number_of_queries_does_not_grow_within_a_batch(run):
    def queries(count, name):
        rows = "".join(f"{count}-{n}@example.com,{name},no\n" for n in range(count))
        with CaptureQueriesContext(connection) as captured:
            run(f"email,name,consent.offers.sms\n{rows}")
        return len(captured)

    assert queries(2, "created") == queries(200, "created")
    assert queries(2, "updated") == queries(200, "updated")


def test_a_row_never_puts_another_email_on_a_user_that_it_does_not_name(run):
    store("u42", email="ann@example.com", phone="+12025550177")
    store("old@example.com", email="moved@example.com")

    outcome = run("email,phone\nbob@example.com,+12025550177\nold@example.com,\n")

    assert "2 refused" in outcome.output
    assert {user["email"] for user in users().values()} == {"ann@example.com", "moved@example.com"}


def test_stray_quotes_do_not_turn_other_rows_into_a_name(run):
    outcome = run('email,name\na@example.com,"Bob\nb@example.com,Cy\nc@example.com,Di"\n')
    assert ("1 refused" in outcome.output, users()) == (True, {})
