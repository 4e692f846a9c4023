"""Other products' headers and values, and saying how a file is to be read."""

import pytest

from tests.imports.samples import users, workbook

SPANISH = "Nombre;Apellidos;Email;Teléfono;Idioma\nJosé;García;j@example.com;612 999 777;Español\n"
JOSE = {
    "name": "José García",
    "email": "j@example.com",
    "phone": "+34612999777",
    "locale": "es",
    "attributes": {"nombre": "José", "apellidos": "García"},
}


def test_headers_in_another_language_are_fields(run):
    run(SPANISH, "--region", "ES")
    assert users() == {"j@example.com": JOSE}


def test_such_a_column_stays_an_attribute_if_none_of_its_values_fits(run):
    outcome = run(SPANISH)

    assert (outcome.error, "phone" in users()["j@example.com"]) == ("", False)
    assert "Not read as phone. The number has no + and country code" in outcome.output


def test_first_and_last_names_do_not_replace_a_name(run):
    run("email,name\nj@example.com,Pepe\n")
    run(SPANISH)
    assert users()["j@example.com"]["name"] == "Pepe"


@pytest.mark.parametrize(
    "content",
    [
        "First Name,Last Name,E-mail 1 - Label,E-mail 1 - Value,Phone 1 - Label,Phone 1 - Value\n"
        "Ann,Lee,* Home,a@example.com ::: b@example.com,Mobile,+1 202-555-0123 ::: +1 202-555-0124",
        "First Name,Last Name,Home Phone,Mobile Phone,E-mail Address,E-mail Type\n"
        "Ann,Lee,555 0100,+1 202 555 0123,a@example.com,SMTP",
        "Vorname;Nachname;Kontakt;Handy\nAnn;Lee;a@example.com;+12025550123",
    ],
)
def test_address_books_are_read(run, content):
    assert run(content).error == ""
    user = users()["a@example.com"]
    assert (user["name"], user["phone"]) == ("Ann Lee", "+12025550123")


@pytest.mark.parametrize("save", [str, lambda text: workbook(r.split(";") for r in text.split())])
def test_any_header_can_be_mapped(run, save):
    content = save("Kundennr;Mobile;Raus;Notiz;Notiz\n7;x;ja;a;b\n")
    assert "--map HEADER=COLUMN" in run(content).error

    pairs = ["Kundennr=user_id", "Mobile=ignore", "Raus=unsubscribed", "#5=attributes.other"]
    outcome = run(content, *(f"--map={pair}" for pair in pairs))

    assert outcome.error == ""
    attributes = {"raus": "ja", "notiz": "a", "other": "b"}
    assert users() == {"7": {"unsubscribed": True, "attributes": attributes}}


def test_guests_who_share_the_id_0_get_a_warning(run):
    output = run("User ID,email\n0,a@example.com\n0,b@example.com\n", "--dry-run").output
    assert "Several rows have the id 0" in output


def test_a_mapped_field_takes_over_from_the_usual_header(run):
    run("email,work\na@example.com,w@example.com\n", "--map", "work=email")
    assert users()["w@example.com"]["attributes"] == {"email": "a@example.com"}


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--map=Bajas=unsubscribed", "no column 'Bajas'. It has 'email', 'Baja'"),
        ("--map=Baja=unsubscibed", "'unsubscibed' is not a way to read a column"),
        ("--map=Baja=subscribed:no", "is not a way to read a column"),
        ("--map=Baja", "takes HEADER=COLUMN"),
        ("--map=email=ignore", "must be read as user_id, email or phone"),
        ("--encoding=ansi-ish", "'ansi-ish' is not an encoding"),
        ("--encoding=zip", "'zip' is not an encoding"),
        ("--encoding=utf-16", "is not UTF-16 text"),
    ],
)
def test_a_mistaken_option_is_named_and_stores_nothing(run, option, cause):
    assert cause in run("email,Baja\na@example.com,no\n", option).error
    assert users() == {}


@pytest.mark.parametrize("encoding", ["windows-1252", "mac-roman", "utf-16", "utf-16-be"])
def test_a_refusal_offers_the_option_that_reads_another_encoding(run, encoding):
    content = SPANISH.encode(encoding)
    assert "--encoding" in run(content).error

    run(content, "--encoding", encoding, "--region", "ES")

    assert users() == {"j@example.com": JOSE}


def test_marks_that_protect_numbers_from_a_spreadsheet_are_dropped(run):
    run("id,phone,zip,code,offset,street,era\n'7,'+12025550123,'02101,=\"007\",'-5,'t Hof,'90s\n")

    attributes = {"zip": "02101", "code": "007", "offset": "-5", "street": "'t Hof", "era": "'90s"}
    assert users() == {"7": {"phone": "+12025550123", "attributes": attributes}}


def test_a_json_cell_gives_attributes_with_their_types(run):
    cells = ['{""plan"": ""pro"", ""seats"": 5, ""city"": ""Oslo"", ""x"": null}', "{", "[1]"]
    cells += ['{""a"": NaN}', r'{""a"": ""\u0000""}', "[" * 5000]
    rows = "".join(f'{n},Bergen,"{cell}"\n' for n, cell in enumerate(cells))

    outcome = run(f"id,city,attributes\n{rows}")

    assert users() == {"0": {"attributes": {"plan": "pro", "seats": 5, "city": "Bergen"}}}
    assert "5 refused" in outcome.output


def test_languages_are_known_by_name(run):
    names = {
        "Spanish": "es",
        "DEUTSCH": "de",
        "inglés": "en",
        "日本語": "ja",
        "Portuguese (Brazil)": "pt-BR",
        "Brazilian Portuguese": "pt-BR",
        "English - UK": "en-GB",
        "Chinese (Traditional)": "zh-Hant",
    }
    run("id,language\n" + "".join(f"{name},{name}\n" for name in names))
    assert {name: user["locale"] for name, user in users().items()} == names
