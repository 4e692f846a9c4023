"""Base admin classes: audited forms, read-only lists, uncounted tables and confirmation pages."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.contrib.auth import get_permission_codename
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from unfold.admin import ModelAdmin
from unfold.paginator import InfinitePaginator

from notifyhub.console.differences import differences, stored_fields
from notifyhub.database import replica
from preferences.consent import Origin

MOST_NAMED = 20
NOT_REPEATED = ("csrfmiddlewaretoken", "confirmed", "index")  # index: which action menu
SELECTION = ("_selected_action", "select_across")


class FormAdmin(ModelAdmin):  # type: ignore[misc]
    """Rows are edited in Django's form, and the audit log records old and new values."""

    def logged_state(self, obj: Any) -> Mapping[str, Any]:
        return stored_fields(obj)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        form.state_before = self.logged_state(form.instance) if change else {}
        return super().save_form(request, form, change)

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        if add or not isinstance(form, forms.ModelForm):  # the password form is no ModelForm
            return super().construct_change_message(request, form, formsets, add)
        return differences(form.state_before, self.logged_state(form.instance))  # type: ignore[attr-defined]


class ReadOnlyAdmin(ModelAdmin):  # type: ignore[misc]
    """Rows change only through actions, which call the functions that keep the logs."""

    ordering = ["-pk"]
    sortable_by = ()
    list_per_page = 50
    list_max_show_all = 0
    show_facets = admin.ShowFacets.NEVER
    lookups: Sequence[str] = ()  # query parameters allowed besides the list's own filters
    page_template = ""  # rendered with `page_context` in place of the change form
    # Actions on one row, with the permissions that each needs besides viewing. "erase" is served at
    # ID/erase/ by `erase_view(request, row)`.
    tasks: Mapping[str, Sequence[str]] = {}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def granted(self, request: HttpRequest, action: str) -> bool:
        codename = get_permission_codename(action, self.opts)
        return request.user.has_perm(f"{self.opts.app_label}.{codename}")

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow only listed lookups, or `?secrets__code__startswith=4` could reveal a secret."""
        filters = [choice.parameter_name for choice in self.list_filter]
        return lookup in filters or (lookup in self.lookups and "\0" not in value)

    def change_view(self, request: HttpRequest, object_id: str, **more: Any) -> HttpResponse:
        if not self.page_template:
            form: HttpResponse = super().change_view(request, object_id, **more)
            return form
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (obj := self.get_object(request, unquote(object_id))) is None:
            return self.gone(request)
        context = {"title": str(obj), "original": obj} | self.page_context(request, obj)
        return self.render(request, self.page_template, context)

    def page_context(self, request: HttpRequest, obj: Any) -> dict[str, Any]:
        return {}

    def gone(self, request: HttpRequest) -> HttpResponse:
        raise Http404

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self._task_view)
        own = [
            path(f"<object_id>/{task}/", view, {"task": task}, self._url_name(task))
            for task in self.tasks
        ]
        return [*own, *super().get_urls()]

    def _task_view(self, request: HttpRequest, object_id: str, task: str) -> HttpResponse:
        if not (self.has_view_permission(request) and request.user.has_perms(self.tasks[task])):
            raise PermissionDenied
        if (obj := self.get_object(request, unquote(object_id))) is None:
            return self.gone(request)
        response: HttpResponse = getattr(self, f"{task}_view")(request, obj)
        return response

    def _url_name(self, page: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{page}"

    def page_of(self, obj: Any) -> str:
        return reverse(f"admin:{self._url_name('change')}", args=[obj.pk])

    def ask(
        self, request: HttpRequest, obj: Any, title: str, verb: str, consequence: str, **more: Any
    ) -> HttpResponse:
        """A task's confirmation page. With no `form`, it reposts the request's own data."""
        came = {} if "form" in more else request.POST
        context = {
            "title": title,
            "original": obj,
            "verb": verb,
            "consequence": consequence,
            "repeated": [(name, came[name]) for name in came if name != "csrfmiddlewaretoken"],
            "back": self.page_of(obj),
        }
        return self.render(request, "console/confirm.html", context | more)

    def done(self, request: HttpRequest, obj: Any, words: str) -> HttpResponse:
        self.message_user(request, words, messages.SUCCESS)
        return redirect(self.page_of(obj))

    def unconfirmed(
        self, request: HttpRequest, chosen: QuerySet[Any], verb: str, consequence: str, **more: Any
    ) -> HttpResponse | None:
        """An action's confirmation page, or None if this request is the confirmation."""
        if request.POST.get("confirmed"):
            return None
        count = chosen.count()
        if "repeated" not in more:  # pin the ids, or "select all" would include later rows
            ids = [("_selected_action", pk) for pk in chosen.values_list("pk", flat=True)]
            more["repeated"] = [*repeated(request, but=SELECTION), *ids]
        one, many = self.opts.verbose_name, self.opts.verbose_name_plural
        context = {
            "title": f"{verb} {count:,} {one if count == 1 else many}?",
            "verb": verb,
            "consequence": consequence,
            "named": [self.describe(row) for row in chosen[:MOST_NAMED]],
            "unnamed": max(count - MOST_NAMED, 0),
        }
        return self.render(request, "console/confirm.html", context | more)

    def describe(self, row: Any) -> str:
        return str(row)

    def render(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        site = self.admin_site.each_context(request) | {"opts": self.opts, "show_history": False}
        return TemplateResponse(request, template, site | context)


class HugeTableAdmin(ReadOnlyAdmin):
    paginator = InfinitePaginator
    show_full_result_count = False
    list_disable_select_all = True
    search_advice = "Give the whole value: there is no search by part of one."

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self._list_view)
        return [path("", view, name=self._url_name("changelist")), *super().get_urls()]

    def _list_view(self, request: HttpRequest) -> HttpResponse:
        """The replica shows the list. An action chooses its rows on the primary."""
        with replica.reading() if request.method == "GET" else nullcontext():
            page: HttpResponse = self.changelist_view(request)
            # The template runs most of the queries.
            return page.render() if isinstance(page, TemplateResponse) else page


def choice_filter(
    name: str, lookup: str, choices: Callable[[], Iterable[str]]
) -> type[admin.SimpleListFilter]:
    """A list filter with given choices. Django's own would scan the table to find them."""

    class ChoiceFilter(admin.SimpleListFilter):
        title = parameter_name = name

        def lookups(self, request: HttpRequest, model_admin: object) -> list[tuple[str, str]]:
            return [(str(choice), str(choice)) for choice in choices()]

        def has_output(self) -> bool:
            return True  # or Django ignores a filter that has no choices

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            value = self.value()
            if value is None:
                return queryset
            return queryset.none() if "\0" in value else queryset.filter(**{lookup: value})

    return ChoiceFilter


def repeated(request: HttpRequest, but: Sequence[str] = ()) -> list[tuple[str, str]]:
    """The posted data, for a confirmation page to post again."""
    came = ((name, value) for name, values in request.POST.lists() for value in values)
    return [(name, value) for name, value in came if name not in (*NOT_REPEATED, *but)]


def answer(request: HttpRequest) -> QueryDict | None:
    """The data posted from a confirmation page, or None if the request is not confirmed."""
    return request.POST if request.POST.get("confirmed") else None


def origin(request: HttpRequest) -> Origin:
    return Origin(f"staff:{request.user.get_username()}", "admin")
