import io

from notifyhub.imports import uploads
from notifyhub.imports.erasure import ERASED
from notifyhub.imports.models import Upload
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
