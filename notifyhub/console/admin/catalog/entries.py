"""Categories, types, caps, layouts, defaults and template versions. Nothing here is deleted."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from unfold.admin import ModelAdmin

from notifyhub.catalog import applying, publishing
from notifyhub.catalog.entries import to_yaml
from notifyhub.catalog.models import CapEntry, DefaultsEntry, Entry, LayoutEntry, TypeEntry
from notifyhub.configfile import ConfigError
from notifyhub.console.admin.catalog import forms as catalog_forms
from preferences.models import Category
from templates.models import LayoutVersion, TemplateVersion


class UndeletableAdmin(ModelAdmin):  # type: ignore[misc]
    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


class CatalogAdmin(UndeletableAdmin):
    ordering = ["key"]
    search_fields = ["key"]

    def get_readonly_fields(self, request: HttpRequest, obj: object = None) -> list[str]:
        return ["key"] if obj else []

    def save_model(
        self, request: HttpRequest, obj: Any, form: catalog_forms.CatalogForm, change: bool
    ) -> None:
        applying.edit(form.document, author=request.user.get_username())
        obj.key = form.key_of_entry
        obj.pk = self.get_queryset(request).get(key=obj.key).pk


@admin.register(Category)
class CategoryAdmin(CatalogAdmin):
    form = catalog_forms.CategoryForm
    list_display = ["key", "name", "kind", "opt_in"]
    list_filter = ["kind"]

    def get_fields(self, request: HttpRequest, obj: object = None) -> list[str]:
        editing = not obj or self.has_change_permission(request, obj)
        return ["key", "name", "kind", "opt_in", *(["seen"] if editing else [])]


class EntryAdmin(CatalogAdmin):
    list_display = ["__str__", "changed_at", "changed_by"]
    named = True  # the key is typed in, not worked out from the definition

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        entries: QuerySet[Entry] = super().get_queryset(request)
        return entries.filter(section=self.form.section)

    def get_fields(self, request: HttpRequest, obj: object = None) -> list[str]:
        editing = not obj or self.has_change_permission(request, obj)
        return ["key"] * self.named + (["text", "seen"] if editing else ["source"])

    @admin.display(description="Definition")
    def source(self, entry: Entry) -> str:
        return _code(self.form(instance=entry).initial["text"])


@admin.register(TypeEntry)
class TypeAdmin(EntryAdmin):
    form = catalog_forms.TypeForm


@admin.register(LayoutEntry)
class LayoutAdmin(EntryAdmin):
    form = catalog_forms.LayoutForm


@admin.register(CapEntry)
class CapAdmin(EntryAdmin):
    form = catalog_forms.CapForm
    named = False


@admin.register(DefaultsEntry)
class DefaultsAdmin(EntryAdmin):
    form = catalog_forms.DefaultsForm
    named = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and not self.get_queryset(request).exists()


class VersionAdmin(UndeletableAdmin):
    ordering = ["-created_at"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        """The permission allows publishing; a version itself is never edited."""
        return obj is None and super().has_change_permission(request)


@admin.register(TemplateVersion)
class TemplateVersionAdmin(VersionAdmin):
    list_display = ["__str__", "status", "created_at", "author", "note"]
    list_filter = ["template"]
    list_select_related = ["template"]
    fields = ["template", "number", "status", "based_on", "author", "note", "layouts", "source"]
    actions = ["publish"]

    @admin.display(description="Content")
    def source(self, version: TemplateVersion) -> str:
        return _code(to_yaml(version.content))

    @admin.action(description="Publish, or roll back to, this version", permissions=["change"])
    def publish(self, request: HttpRequest, chosen: QuerySet[TemplateVersion]) -> None:
        try:
            if len(chosen) != 1:
                raise ConfigError("Choose one version.")
            key, number = chosen[0].template_id, chosen[0].number
            version = publishing.publish(key, number, author=request.user.get_username())
        except ConfigError as error:
            for problem in error.problems:
                self.message_user(request, problem, messages.ERROR)
        else:
            self.log_change(request, version, "Published.")
            self.message_user(request, f"Published {version}.", messages.SUCCESS)


@admin.register(LayoutVersion)
class LayoutVersionAdmin(VersionAdmin):
    list_display = ["__str__", "created_at", "author"]
    fields = ["name", "number", "author", "source"]

    @admin.display(description="HTML")
    def source(self, version: LayoutVersion) -> str:
        return _code(version.html)


def _code(text: str) -> str:
    return format_html('<pre style="white-space: pre-wrap">{}</pre>', text)
