import pytest
from django.core.management import CommandError, call_command

from notifyhub.imports.table import LARGEST_CSV
from tests.imports.samples import users

CLEAN = (
    "user_id,name,email,phone,locale,timezone,unsubscribed,consent.offers.sms,post_code\n"
    "1,Zoë,zoe@example.com,+12025550123,pt-BR,Europe/Madrid,no,yes,00123\n"
    "2,Li,li@example.com,,,,yes,,\n"
)
HEADER, ROWS = CLEAN.split("\n", 1)
EXPECTED = {
    "1": {
        "name": "Zoë",
        "email": "zoe@example.com",
        "phone": "+12025550123",
        "locale": "pt-BR",
        "timezone": "Europe/Madrid",
        "choices": {"offers": {"sms": True}},
        "attributes": {"post_code": "00123"},
    },
    "2": {"name": "Li", "email": "li@example.com", "unsubscribed": True},
}
SPELLED = "ID,Full Name,E-mail Address,Mobile,Language,Time Zone,Opted out,Consent Offers SMS,"
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": f"\ufeff{CLEAN}",
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "capitals": f"{HEADER.upper()}\n{ROWS}",
    "other spellings": f"{SPELLED}Post code\n{ROWS}",
    "a title": f"Customers; by email, 2027\nEmail:,crm@example.com\n\n{CLEAN}",
    "a title that names a column": f"Email\n{CLEAN}",
    "a title with a comma": f"Phone, email and more\n{CLEAN}",
    "Excel's separator line": f"sep=;\n{CLEAN.replace(',', ';')}",
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "stray spaces": CLEAN.replace(",", " ,\xa0"),
    "spaces around quotes": CLEAN.replace(",Zoë,", ', "Zoë" ,'),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "a column with no name": "".join(f"{n or ''},{row}\n" for n, row in enumerate(CLEAN.split())),
    "joined files": CLEAN.replace("\n2,", f"\n{HEADER}\n2,"),
    "typed values": CLEAN.replace("+12025550123,pt-BR", "+1 (202) 555-0123,PT_br").replace(
        "Europe/Madrid,no,yes", "europe/madrid,FALSE,1"
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_users(run, form):
    assert run(SAVED_AS[form]).error == ""
    assert users() == EXPECTED


def test_a_byte_order_mark_does_not_hide_the_first_header(run):
    run(b"\xef\xbb\xbfemail,name\r\na@example.com,A")
    assert users() == {"a@example.com": {"email": "a@example.com", "name": "A"}}


@pytest.mark.parametrize(
    "content", ["email\na@example.com\n", "email;name\na@example.com;\n", "email;\na@example.com;"]
)
def test_only_commas_semicolons_and_tabs_separate(run, content):
    assert run(content).error == ""
    assert users() == {"a@example.com": {"email": "a@example.com"}}


def test_an_exact_header_wins_and_attributes_can_keep_their_spelling(run):
    outcome = run("id,user_id,attributes.signUp,attributes.name\n9,1,web,x\n")

    assert users() == {"1": {"attributes": {"id": "9", "signUp": "web", "name": "x"}}}
    assert "Columns: 'id' as attributes.id, user_id, attributes.signUp" in outcome.output


def test_lines_are_counted_as_an_editor_shows_them(run):
    outcome = run('Title\n\nemail,note\na@example.com,"one\r\n""two"", 3"\n\nnobody,x\n')

    assert "Line 7 refused: email 'nobody'" in outcome.output
    assert users()["a@example.com"]["attributes"] == {"note": 'one\n"two", 3'}


MANY = "user_id,name\n" + "".join(f"{n},A\n" for n in range(60))
BROKEN = {
    "The file is empty": "",
    "No header was found": "a@example.com,A\n",
    "separated by commas, semicolons or tabs": "email|name\na@example.com|A\n",
    "Line 62 is not UTF-8": f"{MANY}x,Zoë\n".encode("cp1252"),
    'UTF-16. Save it as "CSV UTF-8"': CLEAN.encode("utf-16"),
    "Line 1 is not UTF-8": "email\na@example.com".encode("utf-16-le"),
    "line 62 opens a quote": f'{MANY}x,"Ann\ny,Bob\n',
    "line 2 opens a quote": 'user_id,name\nx,"Ann\ny,Bob\nz,"Cy"\n',
    "line 62 is longer than 100,000": f"{MANY}x,{'a' * 100_000}\n",
    "by commas or by semicolons": "email,name;phone\n",
    '"Mobile" and "Tel" each mean phone': "email,Mobile,Tel\n",
    '"Plan" and "plan" each mean attributes.plan': "email,Plan,plan\n",
    '"consent.ofers.sms" must be': "email,consent.ofers.sms\n",
    '"consent.offers.fax" must be': "email,consent.offers.fax\n",
    "people can choose (offers)": "email,consent.security.sms\n",
    "more than 200 columns": "email," + ",".join(map(str, range(200))),
    "old .xls workbook": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_or_ambiguous_file_is_explained_and_stores_nothing(run, small_batches, cause):
    assert cause in run(BROKEN[cause]).error
    assert users() == {}


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(LARGEST_CSV + 1)

    with pytest.raises(CommandError, match="may have 500 MB"):
        call_command("users", "import", file.name)


def test_a_missing_file_and_bad_options_are_named(run, tmp_path):
    with pytest.raises(CommandError, match=r"absent\.csv: No such file"):
        call_command("users", "import", str(tmp_path / "absent.csv"))
    assert "'UK' is not a country code" in run(CLEAN, "--region", "UK").error
    assert "A list's name" in run(CLEAN, "--list", " ").error
    assert users() == {}


@pytest.mark.parametrize("footer", ["Total", "-----", "Exported on 1 March"])
def test_a_footer_does_not_become_a_user(run, footer):
    assert "Line 4 refused" in run(f"{CLEAN}{footer}\n").output
    assert users() == EXPECTED


def test_local_numbers_and_dates_stay_text_with_a_caution(run):
    output = run("user_id;spend;since;seats;born\n1;1.234,5;01/02/2027;12.5;2001-02-03\n").output

    assert "attributes.spend: '1.234,5' stays text" in output
    assert "attributes.since: '01/02/2027' stays text" in output
    assert output.count("stays text") == 2
    assert users()["1"]["attributes"]["spend"] == "1.234,5"
