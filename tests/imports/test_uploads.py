import csv
import io
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from notifyhub.campaigns.models import ListMember
from notifyhub.imports import tasks, uploads
from notifyhub.imports.models import Piece, ReportedRow, Upload
from notifyhub.imports.report import Tally
from preferences.models import ConsentChange
from tests.imports.samples import users, workbook
from tests.support.forms import submit

pytestmark = pytest.mark.usefixtures("categories", "small_batches")

PAGES = "/admin/imports/upload"
SIX = "user_id,email\n1,\n2,bad\n3,\n4,\n5,worse\n6,\n"


@pytest.fixture
def upload(admin_client):
    def upload(content, **fields):
        file = SimpleUploadedFile(
            "users.csv", content.encode() if type(content) is str else content
        )
        response = admin_client.post(f"{PAGES}/add/", {"file": file, **fields})
        if response.status_code == 200:
            return response.context["adminform"].form.errors
        submit(admin_client, response.url, {"do": "import"})
        return Upload.objects.latest("id")

    return upload


def finish(upload):
    uploads.run_upload(upload.pk)
    upload.refresh_from_db()
    return upload


def before_batch(monkeypatch, number, action):
    store, calls = uploads._store, []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == number:
            action()
        store(*arguments)

    monkeypatch.setattr(uploads, "_store", interrupted)


def end_leases():
    Upload.objects.update(leased_until=timezone.now() - timedelta(seconds=1))


def crash(*_):
    raise RuntimeError


def test_an_upload_is_imported_with_its_options_and_then_deleted(upload):
    content = workbook([["phone", "unsubscribed"], ["07911 123456", "yes"]])

    job = finish(upload(content, region="gb", list_name="spring"))

    assert (job.status, job.tally) == ("finished", Tally(created=1, opted_out=1))
    assert ListMember.objects.get(list__name="spring").recipient.phone == "+447911123456"
    assert ConsentChange.objects.values_list("actor", "source").get() == ("staff:admin", "import")
    assert not Piece.objects.exists()


def test_a_dry_run_reports_and_stores_no_user(upload):
    assert finish(upload(SIX, dry_run="on")).tally == Tally(created=4, refused=2)
    assert users() == {}


def test_the_form_names_what_is_wrong_and_keeps_nothing(upload):
    errors = upload("name\nAnn\n", region="xx", list_name="a\tb")

    assert "No header" in errors["file"][0]
    assert "not a country code" in errors["region"][0]
    assert "printable" in errors["list_name"][0]
    assert not Upload.objects.exists()


def test_a_fault_deep_in_the_file_fails_the_import_whole(upload, admin_client):
    job = finish(upload("user_id\n" + "1\n" * 20_000 + '"2\n3\n'))

    assert "line 20002 opens a quote" in admin_client.get(f"{PAGES}/{job.pk}/change/").text
    assert (job.status, users(), Piece.objects.count()) == ("failed", {}, 0)


def test_an_import_resumes_after_its_last_batch_once_the_lease_ends(upload, monkeypatch):
    job = upload(SIX)
    before_batch(monkeypatch, 2, crash)
    with pytest.raises(RuntimeError):
        finish(job)

    assert finish(job).tally == Tally(created=1, refused=1)
    end_leases()
    assert finish(job).tally == Tally(created=4, refused=2)
    assert [row.line for row in uploads.refused_rows(job)] == [3, 6]


def test_a_worker_that_was_taken_over_stores_nothing_more(upload, monkeypatch):
    job = upload(SIX)
    before_batch(monkeypatch, 2, lambda: (end_leases(), uploads.run_upload(job.pk)))

    assert finish(job).tally == Tally(created=4, refused=2)


def test_an_import_that_always_crashes_is_given_up(upload, monkeypatch):
    job = upload(SIX)
    monkeypatch.setattr(uploads, "store_batch", crash)
    for _ in range(uploads.MOST_FRUITLESS_ATTEMPTS):
        with pytest.raises(RuntimeError):
            finish(job)
        end_leases()

    assert (finish(job).status, Piece.objects.count()) == ("failed", 0)


def test_stopping_keeps_what_was_stored_and_deletes_the_file(upload, admin_client, monkeypatch):
    job = upload(SIX)
    before_batch(monkeypatch, 2, lambda: admin_client.post(f"{PAGES}/{job.pk}/stop/"))

    assert (finish(job).status, set(users()), Piece.objects.count()) == ("stopped", {"1"}, 0)


def test_refused_rows_stay_text_and_can_be_corrected_and_imported(upload, admin_client):
    content = "email,phone,=sum\n<b>x,+12025550123,=1+1\n@y,,'-b\n-z,,\n"
    job = finish(upload(content))

    page = admin_client.get(f"{PAGES}/{job.pk}/change/").text
    report = admin_client.get(f"{PAGES}/{job.pk}/refused.csv").getvalue().decode("utf-8-sig")

    assert "&lt;b&gt;x" in page
    assert "<b>x" not in page
    assert [[row[0], *row[2:]] for row in csv.reader(io.StringIO(report))] == [
        ["import.line", "email", "phone", "'=sum"],
        ["2", "<b>x", "'+12025550123", "'=1+1"],
        ["3", "'@y", "", "''-b"],
        ["4", "'-z"],
    ]
    finish(upload(report.replace('"<b>x"', "x@example.com").replace('"\'@y"', "y@example.com")))
    assert users() == {
        "x@example.com": {
            "email": "x@example.com",
            "phone": "+12025550123",
            "attributes": {"=sum": "=1+1"},
        },
        "y@example.com": {"email": "y@example.com", "attributes": {"=sum": "'-b"}},
    }


def test_staff_need_permission_to_see_and_another_to_import(upload, client, django_user_model):
    job = upload(SIX)
    staff = django_user_model.objects.create(username="support", is_staff=True)
    client.force_login(staff)

    def statuses():
        seen = [client.get(f"{PAGES}/{job.pk}/{page}") for page in ("change/", "refused.csv")]
        done = [client.post(f"{PAGES}/{page}") for page in ("add/", f"{job.pk}/stop/")]
        return [response.status_code for response in seen + done]

    assert statuses() == [403, 403, 403, 403]
    staff.user_permissions.add(Permission.objects.get(codename="view_upload"))
    assert statuses() == [200, 200, 403, 403]


def test_reports_are_deleted_after_a_week(upload):
    old, recent = finish(upload(SIX)), finish(upload(SIX))
    Upload.objects.filter(pk=old.pk).update(created_at=timezone.now() - timedelta(days=7, hours=1))

    tasks.tend_uploads()

    assert set(ReportedRow.objects.values_list("upload", flat=True)) == {recent.pk}
    assert Upload.objects.get() == recent


def test_imports_run_one_at_a_time_so_that_a_process_is_left_for_other_chores(upload, monkeypatch):
    first, second, meanwhile = upload(SIX), upload("user_id\n7\n"), []
    before_batch(monkeypatch, 1, lambda: meanwhile.append(finish(second).tally))

    assert finish(first).status == "finished"
    assert (meanwhile, finish(second).tally) == ([Tally()], Tally(created=1))
