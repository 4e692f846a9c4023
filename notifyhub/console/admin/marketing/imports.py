"""Uploading a file of users, and following its import."""

from typing import IO, Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminFileFieldWidget

from notifyhub import queues
from notifyhub.broker import nudge
from notifyhub.campaigns.lists import list_name
from notifyhub.console import audit
from notifyhub.console.admin.catalog import fields
from notifyhub.imports import tasks, uploads
from notifyhub.imports.cells import normalise_region
from notifyhub.imports.errors import BadFile
from notifyhub.imports.models import Upload
from notifyhub.imports.report import refused_csv
from notifyhub.imports.table import LARGEST_CSV, LARGEST_XLSX, check_header
from notifyhub.imports.workbook import MB

ROWS_A_PAGE = 50


class UploadForm(forms.ModelForm[Upload]):
    file = forms.FileField(
        max_length=255,
        widget=UnfoldAdminFileFieldWidget,
        help_text=f"CSV in UTF-8 up to {LARGEST_CSV // MB} MB, or xlsx up to {LARGEST_XLSX // MB} "
        "MB. It needs a column user_id, email or phone, and may have name, locale, timezone, "
        "unsubscribed and consent.CATEGORY.CHANNEL. Other columns become attributes.",
    )

    class Meta:
        model = Upload
        fields = ["file", "region", "list_name", "dry_run"]
        help_texts = {
            "region": "The country of phone numbers that have no country code, such as US or GB.",
            "list_name": "Adds the file's users to this list, which is created if need be.",
            "dry_run": "Reports what would happen, and changes no user.",
        }

    def clean_file(self) -> IO[bytes]:
        file: IO[bytes] = self.cleaned_data["file"].file
        try:
            check_header(file)
        except BadFile as error:
            raise forms.ValidationError(str(error)) from None
        self.instance.file_name = self.cleaned_data["file"].name
        return file

    def clean_region(self) -> str:
        try:
            return normalise_region(self.cleaned_data["region"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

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
        fields = ["file", "list_name", "region"]


def start_import(request: HttpRequest, upload: Upload, file: IO[bytes]) -> None:
    upload.author = request.user.get_username()
    upload.readdresses = request.user.has_perm("imports.readdress_users")
    uploads.save_upload(upload, file)
    # If this is lost, `tend_uploads` starts the import.
    transaction.on_commit(lambda: nudge(queues.BACKGROUND, tasks.run_upload.name, upload.pk))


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
        return upload.error or f"{'Dry run: ' if upload.dry_run else ''}{upload.tally}"

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("<int:pk>/refused.csv", view(self.download), name="imports_upload_refused"),
            path("<int:pk>/stop/", view(require_POST(self.stop)), name="imports_upload_stop"),
            *super().get_urls(),
        ]

    def save_model(self, request: HttpRequest, obj: Upload, form: UploadForm, change: bool) -> None:
        start_import(request, obj, form.cleaned_data["file"])

    def response_add(self, request: HttpRequest, obj: Upload, *_: Any) -> HttpResponse:
        return redirect("admin:imports_upload_change", obj.pk)

    def change_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:
        upload = self._visible(request, int(object_id) if object_id.isdecimal() else 0)
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": upload.file_name,
            "original": upload,
            "upload": upload,
            "tally": upload.tally,
            "percent": 100 * upload.tally.rows // upload.rows if upload.rows else 0,
            "may_import": self.has_add_permission(request),
            "columns": {"headers": ["Column", "Read as", "Note"], "rows": upload.columns},
            "refused": _reported(request, upload, "refused", refused=True),
            "kept": _reported(request, upload, "kept", refused=False),
        }
        return TemplateResponse(request, "admin/imports/upload/report.html", context)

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
        return redirect("admin:imports_upload_change", pk)

    def _visible(self, request: HttpRequest, pk: int) -> Upload:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return get_object_or_404(Upload, pk=pk)


def _reported(request: HttpRequest, upload: Upload, name: str, *, refused: bool) -> dict[str, Any]:
    rows = upload.reported_rows.filter(refused=refused).order_by("line")
    page = Paginator(rows.values_list("line", "reason"), ROWS_A_PAGE).get_page(
        request.GET.get(name)
    )
    return {"name": name, "page": page, "headers": ["Line", "Reason"], "rows": list(page)}
