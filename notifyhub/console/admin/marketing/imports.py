"""Uploading a file of users, and following its import."""

from typing import IO, Any, cast

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminFileFieldWidget

from notifyhub.campaigns.list_deletion import campaigns_using
from notifyhub.campaigns.lists import list_name
from notifyhub.campaigns.models import Campaign, CampaignStatus
from notifyhub.console import audit
from notifyhub.console.admin.catalog import fields
from notifyhub.console.admin.marketing.import_columns import (
    ColumnsForm,
    FileOptions,
    encoding_field,
)
from notifyhub.core import queues
from notifyhub.core.broker import try_publish
from notifyhub.imports import drafts, tasks, uploads
from notifyhub.imports.errors import BadEncoding, BadFile
from notifyhub.imports.models import Status, Upload
from notifyhub.imports.report import refused_csv
from notifyhub.imports.table import LARGEST_CSV, LARGEST_XLSX
from notifyhub.imports.workbook import MB

PAGE = "admin:imports_upload_change"
ROWS_A_PAGE = 50


class UploadForm(FileOptions, forms.ModelForm[Upload]):
    file = forms.FileField(
        max_length=255,
        widget=UnfoldAdminFileFieldWidget,
        help_text=f"CSV up to {LARGEST_CSV // MB} MB, or xlsx up to {LARGEST_XLSX // MB} MB, with "
        "a header. You will see how each column is read before anything is stored.",
    )
    encoding = encoding_field()

    class Meta:
        model = Upload
        fields = ["file", "encoding", "region", "list_name", "dry_run"]
        help_texts = {
            "region": "The country of phone numbers that have no country code, such as US or GB.",
            "list_name": "Adds the file's users to this list, which is created if need be.",
            "dry_run": "Reports what would happen, and changes no user.",
        }

    def clean(self) -> None:
        """A file in another encoding is kept, so that the next page can offer the others."""
        if not (given := self.cleaned_data.get("file")) or "encoding" in self.errors:
            return
        self.instance.file_name = given.name
        try:
            self.instance.samples = drafts.sample_file(given.file, self.cleaned_data["encoding"])
        except BadEncoding as error:
            self.instance.error = str(error)
        except BadFile as error:
            self.add_error("file", str(error))

    def clean_list_name(self) -> str:
        try:
            return list_name(name) if (name := self.cleaned_data["list_name"]) else ""
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class ListUploadForm(UploadForm):
    """The part of the campaign form that makes a list from a file."""

    prefix = "upload"

    list_name = fields.line("Name of the list", "A list that exists is added to.", required=True)
    region = fields.line("Country", "Of phone numbers that have no country code.", "US")

    class Meta(UploadForm.Meta):
        fields = ["file", "list_name", "region", "encoding"]


def save_draft(request: HttpRequest, upload: Upload, file: UploadedFile) -> None:
    """Save the upload as a draft, which is imported once someone has checked its columns."""
    upload.author, upload.status = request.user.get_username(), Status.DRAFT
    uploads.save_upload(upload, cast(IO[bytes], file))


@admin.register(Upload)
class UploadAdmin(ModelAdmin):  # type: ignore[misc]
    form = UploadForm
    add_form_template = "admin/imports/upload/add.html"
    list_display = ["file_name", "status", "result", "list_name", "author", "created_at"]
    list_filter = ["status"]
    ordering = ["-id"]

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return bool(super().has_view_permission(request, obj) or self.has_add_permission(request))

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    @admin.display(description="Rows")
    def result(self, upload: Upload) -> str:
        if upload.is_draft:
            return "Nothing is stored yet."
        return upload.error or f"{'Dry run: ' if upload.dry_run else ''}{upload.tally}"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("<int:pk>/refused.csv", view(self.download), name="imports_upload_refused"),
            path("<int:pk>/stop/", view(require_POST(self.stop)), name="imports_upload_stop"),
            *super().get_urls(),
        ]

    def save_model(self, request: HttpRequest, obj: Upload, form: UploadForm, change: bool) -> None:
        save_draft(request, obj, form.cleaned_data["file"])

    def response_add(self, request: HttpRequest, obj: Upload, *_: Any) -> HttpResponse:
        return redirect(PAGE, obj.pk)

    def change_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:
        upload = self._visible(request, int(object_id) if object_id.isdecimal() else 0)
        page = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": upload.file_name,
            "original": upload,
            "upload": upload,
        }
        if upload.is_draft and self.has_add_permission(request):
            return self._check(request, upload, page)
        if request.method == "POST":
            if not self.has_add_permission(request):
                raise PermissionDenied
            messages.info(request, "This import was started or stopped already.")
            return redirect(PAGE, upload.pk)
        context = page | {
            "tally": upload.tally,
            "percent": 100 * upload.tally.rows // upload.rows if upload.rows else 0,
            "may_import": self.has_add_permission(request),
            "campaigns": _drafts_for(request, upload),
            "refused": _reported(request, upload, "refused", refused=True),
            "kept": _reported(request, upload, "kept", refused=False),
        }
        return TemplateResponse(request, "admin/imports/upload/report.html", context)

    def _check(self, request: HttpRequest, upload: Upload, page: dict[str, Any]) -> HttpResponse:
        form = ColumnsForm(upload, request.POST or None)
        if form.is_bound and form.is_stale:
            messages.warning(request, "The file has been read again since. Check it once more.")
        elif not form.is_valid():
            return TemplateResponse(
                request, "admin/imports/upload/check.html", page | {"form": form}
            )
        elif not form.starts:
            drafts.update_options(upload, form.changed_readings(), **form.options())
        else:
            self._start(request, upload, form)
        return redirect(PAGE, upload.pk)

    @transaction.atomic
    def _start(self, request: HttpRequest, upload: Upload, form: ColumnsForm) -> None:
        rights = {
            "author": request.user.get_username(),
            "readdresses": request.user.has_perm("imports.readdress_users"),
        }
        if drafts.confirm(upload, form.columns, **form.options(), **rights):
            audit.record(request, "started user import", upload, upload.file_name)
            # If this is lost, `tend_uploads` starts the import.
            task = tasks.run_upload.name
            transaction.on_commit(lambda: try_publish(queues.BACKGROUND, task, upload.pk))

    def download(self, request: HttpRequest, pk: int) -> StreamingHttpResponse:
        upload = self._visible(request, pk)
        audit.record(request, "exported refused rows", upload, upload.file_name)
        headers = [header for header, *_ in upload.columns]
        return StreamingHttpResponse(
            refused_csv(headers, uploads.refused_rows(upload)),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="import-{pk}-refused.csv"'},
        )

    def stop(self, request: HttpRequest, pk: int) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        upload = self._visible(request, pk)
        uploads.stop_upload(pk)
        self.log_change(request, upload, "Stopped.")
        return redirect(PAGE, pk)

    def _visible(self, request: HttpRequest, pk: int) -> Upload:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return get_object_or_404(Upload, pk=pk)


def _drafts_for(request: HttpRequest, upload: Upload) -> list[Campaign]:
    """Draft campaigns that use the upload's list, so that the page can link back to them."""
    if not (upload.list_name and request.user.has_perm("campaigns.view_campaign")):
        return []
    using = reversed(campaigns_using(upload.list_name))
    return [campaign for campaign in using if campaign.status == CampaignStatus.DRAFT][:3]


def _reported(request: HttpRequest, upload: Upload, name: str, *, refused: bool) -> dict[str, Any]:
    rows = upload.reported_rows.filter(refused=refused).order_by("line")
    page = Paginator(rows.values_list("line", "reason"), ROWS_A_PAGE).get_page(
        request.GET.get(name)
    )
    return {"name": name, "page": page, "rows": list(page)}
