"""Checking an upload's columns before anything is stored."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from playwright.sync_api import expect

from notifyhub.console.models import AuditEntry
from notifyhub.imports.models import Piece, Upload
from notifyhub.imports.tasks import tend_uploads
from notifyhub.imports.uploads import run_upload
from preferences.models import Recipient
from tests.console.conftest import words
from tests.imports.samples import users
from tests.support.forms import filled, submit

ADD = "/admin/imports/upload/add/"
IMPORT = {"do": "import"}


def choose(console, content, name="clientes.csv"):
    page = console("Marketing", ADD)
    content = content.encode() if isinstance(content, str) else content
    page.set_input_files("[name=file]", {"name": name, "mimeType": "text/csv", "buffer": content})
    page.fill("[name=region]", "ES")
    with page.expect_navigation():
        page.locator("#upload_form [type=submit]").click()
    return page


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def work():
    run_upload(Upload.objects.latest("id").pk)


def draft(browser, content, name="users.csv"):
    return browser.post(ADD, {"file": SimpleUploadedFile(name, content)}, follow=True)


def test_each_column_is_shown_with_samples_and_can_be_changed_before_it_is_stored(console):
    page = choose(
        console,
        "Nombre;Apellidos;Email;Teléfono;Idioma;Baja;Fuera;Notas\n"
        "José;García;j@example.com;612999777;Spanish;no;no;<b>x\n"
        "Ana;Ruiz;a@example.com;;;sí;no;\nEva;Gil;e@example.com;;;no;sí;\n",
    )
    work()
    assert users() == {}
    expect(page.locator(".file-column", has_text="Notas")).to_contain_text("<b>x")
    expect(page.locator("#columns")).to_contain_text("1 row opts out of marketing: 'sí'")
    expect(page.get_by_label("Read Teléfono as")).to_have_value("phone")

    page.get_by_label("Read Fuera as").select_option("unsubscribed")
    page.get_by_label("Read Notas as").select_option("ignored")
    press(page, "Import")
    work()

    expect(page.locator("#opted-out")).to_have_text("Rows with an opt-out: 2.", timeout=30_000)
    assert users()["j@example.com"] == {
        "name": "José García",
        "email": "j@example.com",
        "phone": "+34612999777",
        "locale": "es",
        "attributes": {"nombre": "José", "apellidos": "García", "baja": "no", "fuera": "no"},
    }
    assert Recipient.objects.filter(unsubscribed=True).count() == 2


def test_an_unclear_column_must_be_answered(console):
    page = choose(console, "Email,Status\na@example.com,1\nb@example.com,2\n")
    press(page, "Import")
    expect(page.locator("#columns")).to_contain_text("Choose how to read it.")

    page.get_by_label("Read Status as").select_option("unsubscribed:")
    page.get_by_role("checkbox", name="2").check()
    press(page, "Import")
    work()

    assert Recipient.objects.get(unsubscribed=True).email == "b@example.com"


def test_a_refused_encoding_is_changed_without_uploading_again(console):
    page = choose(console, "Email;Name\nj@example.com;José\n".encode("cp1252"))
    expect(page.get_by_role("alert")).to_contain_text("Line 2 is not UTF-8")

    page.get_by_label("Encoding").select_option("windows-1252")
    press(page, "Read it again")
    expect(page.locator("#columns")).to_contain_text("José")
    press(page, "Import")
    work()

    assert users()["j@example.com"]["name"] == "José"


def test_marketing_cannot_change_a_phone_but_its_opt_out_is_stored(console):
    Recipient.objects.create(external_id="7", email="c7@example.com", phone="+34600000007")

    page = choose(console, "Email;Mobile;Unsubscribed\nc7@example.com;612999777;yes\n")
    if page.locator("#check").count():
        press(page, "Import")
    work()

    assert users()["7"] == {
        "email": "c7@example.com",
        "phone": "+34600000007",
        "unsubscribed": True,
    }
    expect(page.locator("#refused")).to_contain_text("counts all the same", timeout=30_000)


@pytest.fixture
def marketer(db, member):
    return member("Marketing")


def test_importing_twice_starts_one_import_as_it_was_first_asked_for(marketer):
    page = draft(marketer, b"email,Newsletter\na@example.com,no\n")
    other_tab = marketer.get(page.request["PATH_INFO"])

    submit(marketer, page, IMPORT)
    again = submit(marketer, other_tab, IMPORT | {"column-2": "ignored"}, follow=True)
    work()
    submit(marketer, other_tab, IMPORT)

    assert "started or stopped already" in words(again)
    assert AuditEntry.objects.filter(action="started user import").count() == 1
    assert (Upload.objects.get().status, Upload.objects.get().samples) == ("finished", [])
    assert Recipient.objects.get().unsubscribed


def test_other_options_are_shown_before_they_are_used_and_choices_stay(marketer):
    page = draft(marketer, "Email,Teléfono,Nota\na@example.com,612999777,x\n".encode())

    shown = submit(marketer, page, IMPORT | {"region": "es", "column-3": "ignored"}, follow=True)

    assert Upload.objects.get().is_draft
    assert (filled(shown)["column-2"], filled(shown)["column-3"]) == (["phone"], ["ignored"])


def test_columns_that_cannot_be_imported_are_explained_and_can_be_mended(marketer):
    page = draft(marketer, b"Nr,Plan,plan\n7,a,b\n")
    assert "each mean attributes.plan" in words(submit(marketer, page, IMPORT))
    page = submit(marketer, page, IMPORT | {"column-3": "ignored"})
    assert "must be read as user_id" in words(page)

    submit(marketer, page, IMPORT | {"column-1": "user_id"})
    work()

    assert users() == {"7": {"attributes": {"plan": "a"}}}


def test_a_file_named_for_leavers_asks_who_is_in_it(marketer):
    page = draft(marketer, b"email\na@example.com\n", "suppression_list.csv")
    assert "Say who is in this file" in words(submit(marketer, page, IMPORT))

    submit(marketer, page, IMPORT | {"everyone": "left"})
    work()

    assert Recipient.objects.get().unsubscribed


@pytest.mark.parametrize(
    ("last", "said", "encoding"),
    [(b"blocklisted,", "new values in status", "utf-8"), (b"unsubscribed,\xe9", "UTF-8", "cp850")],
)
def test_what_only_later_rows_show_is_checked_too(marketer, monkeypatch, last, said, encoding):
    monkeypatch.setattr("notifyhub.imports.table.START_ROWS", 60)
    first = b"a@example.com,enabled,A\n" * 100
    page = draft(marketer, b"email,status,name\n" + first + b"b@example.com," + last)
    address = page.request["PATH_INFO"]
    submit(marketer, address, IMPORT)
    work()
    assert (said in marketer.text(address), users()) == (True, {})

    assert "Check it once more" in words(submit(marketer, page, IMPORT, follow=True))
    monkeypatch.undo()
    submit(marketer, address, {"do": "look", "encoding": encoding})
    submit(marketer, address, IMPORT)
    work()

    assert Recipient.objects.get(unsubscribed=True).email == "b@example.com"


def test_someone_who_may_only_view_cannot_start_it(marketer, log_in):
    page = draft(marketer, b"email\na@example.com\n")
    viewer = log_in("view_upload")

    assert "a@example.com" not in viewer.text(page.request["PATH_INFO"])
    assert viewer.post(page.request["PATH_INFO"], filled(page) | IMPORT).status_code == 403


def test_a_draft_is_discarded_on_request_or_after_a_day(marketer):
    for name in ("discarded", "forgotten", "fresh"):
        draft(marketer, b"email\na@example.com\n", name)
    marketer.post(f"/admin/imports/upload/{Upload.objects.earliest('id').pk}/stop/")
    Upload.objects.filter(file_name="forgotten").update(created_at=timezone.now() - timedelta(1.1))

    tend_uploads()

    assert Piece.objects.get().upload == Upload.objects.exclude(samples=[]).get(file_name="fresh")
    assert Upload.objects.filter(status="stopped", samples=[]).count() == 2
