import io

import pytest
from openpyxl import Workbook

from notifyhub.imports import uploads
from notifyhub.imports.erasure import ERASED
from notifyhub.imports.models import Upload
from preferences.models import Recipient
from tests.privacy.conftest import erase, traces

FILE = """user_id,email,phone,timezone,pet
quokka-id,,,Mars,
a,QUOKKA@example.com,,Mars,
b,,(202) 555-0177,,
c,Q <quokka@example.com>;x,,,
42,other@example.com,,Mars,
d,,,Mars,42
"""


def report():
    return [row.reason == ERASED for row in uploads.refused_rows(Upload.objects.get())]


def test_erasure_takes_a_persons_rows_out_of_reports_and_leaves_the_others(hub, person):
    upload = Upload(file_name="users.csv", author="ops")
    uploads.save_upload(upload, io.BytesIO(FILE.encode()))
    uploads.run_upload(upload.pk)
    assert "imports_reportedrow.cells" in traces()

    erase(hub, person)
    assert traces() == set()
    assert report() == [True, True, True, True, False, False]
    erase(hub, hub.user("42"))
    assert report() == [True, True, True, True, True, False]


def workbook(text):
    book, file = Workbook(), io.BytesIO()
    for line in text.splitlines():
        book.active.append([line])
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.encode("utf-16"), workbook])
def test_a_waiting_file_is_deleted_only_if_it_names_the_person(hub, person, saved):
    for email in ("QUOKKA@example.com", "mary.quokka@example.com"):
        upload = Upload(file_name="users", author="ops")
        uploads.save_upload(upload, io.BytesIO(saved(f"email\na@example.com\n{email}\n")))
    erase(hub, person)
    theirs, other = Upload.objects.order_by("pk")
    assert (theirs.status, theirs.pieces.count()) == ("stopped", 0)
    assert "erased" in theirs.error
    assert (other.status, other.pieces.count()) == ("waiting", 1)


@pytest.mark.parametrize("row", ["quokka-id,", ",QUOKKA@example.com"])
def test_an_import_that_is_running_does_not_bring_the_person_back(hub, person, row):
    upload = Upload(file_name="users.csv", author="ops", status="running")
    uploads.save_upload(upload, io.BytesIO(f"user_id,email\n{row}\nben,b@example.com\n".encode()))
    erase(hub, person)
    uploads.run_upload(upload.pk)
    assert [str(user) for user in Recipient.objects.order_by("pk")] == ["(erased)", "ben"]
    assert (report(), Upload.objects.get().tally.rows) == ([True], 2)
    assert traces() == set()
