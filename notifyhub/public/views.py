"""The unsubscribe and preference pages. They use no cookies, so they need no CSRF protection."""

from django.core.signing import BadSignature
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from notifyhub.catalog.current import current_catalog
from notifyhub.core.proxies import caller
from notifyhub.core.throttling import Throttle
from notifyhub.delivery.send import links
from notifyhub.public import unsubscribing
from notifyhub.public.form_state import Shown
from notifyhub.public.forms import PreferenceForm
from notifyhub.public.layout import layout
from notifyhub.public.pages import page, see_other, words_for
from notifyhub.public.saving import save_preferences
from notifyhub.public.translations import channel_label
from preferences.models import Recipient, Tenant
from preferences.tenants import find_tenant

METHODS = ["GET", "HEAD", "POST"]
# The limit for each valid link, and for invalid links from each IP address. Valid links are not
# limited by IP: thousands may share one, and a mail provider posts for millions of people.
RATE = "60/m"
NOTICES = ("saved", "overtaken")


@csrf_exempt
@require_http_methods(METHODS)
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """One-click unsubscribe (RFC 8058). Any POST counts, so that no odd body fails an opt-out."""
    done = request.method == "POST"
    try:
        link = links.read_unsubscription(token)
    except BadSignature:
        return _dead_end(request, "bad_link", 404) if done else _bad_link(request)
    if not done and (refusal := _too_often(request, "link", token)):
        return refusal
    target = (
        unsubscribing.unsubscribe(link, request.GET.get("reach", ""))
        if done
        else unsubscribing.target_of(link)
    )
    words = words_for(request, target.recipient)
    step = "cannot_unsubscribe" if target.always_on else "unsubscribed" if done else "confirm"
    context: dict[str, object] = {
        "title": words[step],
        "intro": words.get(f"{step}_intro"),
        "asking": step == "confirm",
        "category": target.category.name if target.category else words["all_marketing"],
        "channel": channel_label(words, link.channel),
    }
    if target.tenant and not target.always_on:
        names = ("only_from", "unsubscribe_there")
        context |= {name: words[name].format(tenant=target.tenant.shown_name) for name in names}
    if done:  # a language link would show the confirmation again
        context["other_languages"] = []
    if target.recipient and target.reaches_owner:
        tenant_id = target.tenant.id if target.tenant else None
        context["preferences_url"] = links.preferences_url(target.recipient.pk, tenant_id)
    return page("unsubscribe", words, context)


@csrf_exempt
@require_http_methods(METHODS)
def preferences(request: HttpRequest, token: str) -> HttpResponse:
    try:
        recipient_id, tenant_id = links.read_preferences_token(token)
        if refusal := _too_often(request, "link", token):
            return refusal
        recipient = Recipient.objects.exclude(external_id=None).get(pk=recipient_id)
        # The link of a deleted tenant leads to the page for all messages.
        tenant = find_tenant(tenant_id)
        if request.method == "POST":
            return _save(request, recipient, tenant)
    except BadSignature:
        return _bad_link(request)
    except (Recipient.DoesNotExist, Tenant.DoesNotExist):
        return _dead_end(request, "gone", 410)
    return _show(request, recipient, tenant, next((n for n in NOTICES if n in request.GET), ""))


def _show(
    request: HttpRequest,
    recipient: Recipient,
    tenant: Tenant | None,
    notice: str,
    status: int = 200,
) -> HttpResponse:
    catalog, words = current_catalog(), words_for(request, recipient)
    form = PreferenceForm(Shown.of(recipient, catalog, tenant), words)
    context = {"notice": words.get(notice), "all_saved": notice == "saved"}
    return page("preferences", words, layout(form, recipient, catalog, tenant) | context, status)


def _save(request: HttpRequest, recipient: Recipient, tenant: Tenant | None) -> HttpResponse:
    try:
        shown = Shown.read(request.POST.get("shown", ""), recipient, tenant)
    except BadSignature:
        return _show(request, recipient, tenant, "out_of_date", 400)
    catalog, words = current_catalog(), words_for(request, recipient)
    form = PreferenceForm(shown, words, request.POST)
    if not form.is_valid():
        return page("preferences", words, layout(form, recipient, catalog, tenant), 400)
    if "switch" in request.POST:  # switching language keeps the choices, unsaved
        context = {"notice": words["unsaved"] if form.is_edited() else ""}
        return page("preferences", words, layout(form, recipient, catalog, tenant) | context)
    notice = "saved" if save_preferences(recipient, form, catalog, tenant) else "overtaken"
    return see_other(f"?lang={words['language']}&{notice}")


def _bad_link(request: HttpRequest) -> HttpResponse:
    return _too_often(request, "bad-links", caller(request)) or _dead_end(request, "bad_link", 404)


def _too_often(request: HttpRequest, name: str, who: str) -> HttpResponse | None:
    if not (wait := Throttle(RATE, name, who).hit()):
        return None
    response = _dead_end(request, "too_many", 429)
    response["Retry-After"] = str(wait)
    return response


def _dead_end(request: HttpRequest, cause: str, status: int) -> HttpResponse:
    words = words_for(request)
    context = {"title": words[cause], "advice": words[f"{cause}_advice"]}
    return page("dead_end", words, context, status)
