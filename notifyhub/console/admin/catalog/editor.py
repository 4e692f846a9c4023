"""The template editor."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse

from notifyhub.catalog import publishing
from notifyhub.catalog.current import current_catalog, unpublished
from notifyhub.catalog.snapshot import MessageType
from notifyhub.console import audit
from notifyhub.console.admin.base import ReadOnlyAdmin
from notifyhub.console.admin.catalog import test_sends
from notifyhub.console.admin.catalog.previews import previews, reader
from notifyhub.console.admin.catalog.working_copy import WorkingCopy
from notifyhub.delivery.intake.accept import Accepted
from notifyhub.delivery.intake.test_sends import send_test, send_to_tester
from preferences.models import Channel, Kind
from templates.models import Template, TemplateVersion

CHANGE_CRITICAL = "templates.change_critical"
RECENT_VERSIONS = 8
TESTS = ("test", "test_me")


def may_edit(request: HttpRequest, key: str) -> bool:
    message_type = current_catalog(fresh=True).types.get(key)
    ordinary = message_type and message_type.category.kind != Kind.CRITICAL
    return request.user.has_perm("templates.change_template") and bool(
        ordinary or request.user.has_perm(CHANGE_CRITICAL)
    )


def editor_url(key: str) -> str:
    return reverse("admin:templates_template_change", args=[quote(key)])


@admin.register(Template)
class TemplateAdmin(ReadOnlyAdmin):
    ordering = ["key"]
    search_fields = ["key"]
    list_display = ["key", "category", "channels", "translations", "version"]
    list_select_related = ["published"]

    def get_urls(self) -> list[URLPattern]:
        outcome = self.admin_site.admin_view(test_sends.outcome_view)
        return [path("tests/<token>/outcome/", outcome, name="test_outcome"), *super().get_urls()]

    def category(self, template: Template) -> str:
        found = current_catalog().types.get(template.key)
        return f"{found.category} ({found.category.kind})" if found else ""

    def channels(self, template: Template) -> str:
        return ", ".join(Channel(name).label for name in _channels(template))

    def translations(self, template: Template) -> str:
        names = []
        for locale, written in sorted(
            template.published.content.items() if template.published else ()
        ):
            missing = [Channel(name).label for name in _channels(template) if name not in written]
            names.append(f"{locale} (no {', '.join(missing)})" if missing else locale)
        return ", ".join(names)

    @admin.display(description="Published")
    def version(self, template: Template) -> str:
        latest, number = (
            publishing.latest(template.key),
            template.published and template.published.number,
        )
        return f"v{number}" + ("" if latest.number == number else f"; v{latest.number} is a draft")

    def change_view(self, request: HttpRequest, object_id: str, **_: Any) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (message_type := current_catalog(fresh=True).types.get(unquote(object_id))) is None:
            raise Http404
        if request.method != "POST":
            return self._page(request, _opened(request, message_type))
        bench, action = WorkingCopy.posted(message_type, request.POST), request.POST.get("do")
        if action == "preview":
            return TemplateResponse(request, "console/editor/live.html", _live(request, bench))
        if action in ("save", "review", *TESTS):
            return self._store(request, bench, action) or self._page(request, bench)
        if action == "remove":
            bench.remove_translation()
        elif bench.is_valid() and "show" in request.POST:
            bench.show(request.POST["show"])
        elif bench.is_valid() and (action == "add" or request.POST.get("new_locale")):
            bench.show(request.POST.get("new_locale", ""))
        return self._page(request, bench)

    def _store(self, request: HttpRequest, bench: WorkingCopy, action: str) -> HttpResponse | None:
        if not may_edit(request, bench.key):
            raise PermissionDenied
        if action in TESTS and not _is_testable(request, bench, action):
            return None
        before = bench.state.based_on
        version = bench.save(request.user.get_username(), publishable=action != "save")
        if version is None:
            return None
        if saved := version.number != before:
            audit.record(request, "drafted template", version, str(version))
        if action == "review":
            return redirect("admin:templates_templateversion_change", version.pk)
        if action in TESTS:
            return self._page(request, bench, _send_test(request, bench, version, action))
        said = (
            f"Saved draft {version.number}. It is not published." if saved else "Nothing changed."
        )
        messages.success(request, said)
        query = f"version={version.number}&locale={bench.state.locale}"
        return redirect(f"{editor_url(bench.key)}?{query}")

    def _page(self, request: HttpRequest, bench: WorkingCopy, test: str = "") -> HttpResponse:
        template = Template.objects.get(key=bench.key)
        context = {
            "title": bench.key,
            "original": template,
            "may_edit": may_edit(request, bench.key),
            "test": test_sends.outcome(request, test),
            "state": bench.state.model_dump_json(),
            "versions": template.versions.defer("content").order_by("-number")[:RECENT_VERSIONS],
        }
        return self.render(request, "console/editor/editor.html", context | _live(request, bench))


def _channels(template: Template) -> tuple[str, ...]:
    found = current_catalog().types.get(template.key)
    return found.all_channels if found else ()


def _opened(request: HttpRequest, message_type: MessageType) -> WorkingCopy:
    number = request.GET.get("version", "")
    if number.isdecimal() and len(number) < 10:
        version = get_object_or_404(TemplateVersion, template=message_type.key, number=int(number))
    else:
        version = publishing.latest(message_type.key)
    return WorkingCopy.of(message_type, version, request.GET.get("locale", ""))


def _live(request: HttpRequest, bench: WorkingCopy) -> dict[str, Any]:
    """The context for the live preview, which is refreshed as the author types."""
    person = bench.controls.cleaned_data.get("user") if bench.controls.is_bound else None
    shown = previews(
        bench.type,
        unpublished(bench.content),
        [form.channel for form in bench.forms],
        locale=bench.state.locale,
        data=bench.data.result if bench.data.is_bound and bench.data.is_valid() else bench.sample,
        user=person and reader(request, person),
    )
    for preview in shown:
        preview.warnings = bench.warnings(preview.channel)
    return {"bench": bench, "person": person, "rows": list(zip(bench.forms, shown, strict=True))}


def _is_testable(request: HttpRequest, bench: WorkingCopy, action: str) -> bool:
    if action == "test_me":
        bench.problems += [] if test_sends.own_address(request) else [test_sends.NO_ADDRESS]
        return bench.data.is_valid() and not bench.problems
    if not bench.controls.cleaned_data.get("user") and not bench.controls.has_error("user"):
        bench.controls.add_error("user", "Give the id of the user who should get the test.")
    return bench.data.is_valid() and not bench.controls.has_error("user")


def _send_test(
    request: HttpRequest, bench: WorkingCopy, version: TemplateVersion, action: str
) -> str:
    """Send a test and return its tracking token. On failure, add to the copy's `problems`."""
    data, locale = bench.data.result, bench.state.locale
    if action == "test_me":
        result = send_to_tester(version, test_sends.own_address(request), data, locale)
    else:
        user_id = bench.controls.cleaned_data["user"].external_id
        result = send_test(version, user_id, data, locale=locale)
    if isinstance(result, Accepted):
        audit.record(request, "sent a template test", result.notification, str(version))
        return test_sends.token_for(request, result.notification, f"version {version.number}")
    bench.problems += [f"{field}: {error}" for field, error in result.errors.items()]
    return ""
