"""What can be done with a saved campaign: forecast, test, launch, pause, resume and cancel."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.timesince import timesince
from django.views.decorators.http import require_POST

from notifyhub.campaigns import lifecycle, runs
from notifyhub.campaigns.audience import InvalidAudience, parse_audience
from notifyhub.campaigns.errors import InvalidCampaign, WrongStatus
from notifyhub.campaigns.forecast import forecast
from notifyhub.campaigns.models import Campaign, CampaignStatus
from notifyhub.campaigns.rehearsal import send_test
from notifyhub.campaigns.results import results_csv
from notifyhub.console import audit
from notifyhub.console.admin.base import ReadOnlyAdmin
from notifyhub.console.admin.catalog.editor import TEST_TERMS
from notifyhub.console.admin.marketing import figures
from notifyhub.console.admin.marketing.composer import fingerprint, in_words
from notifyhub.imports.models import Upload

PAGE = "admin:campaigns_campaign_change"
STEPS = {
    "pause": (lifecycle.pause, "paused"),
    "resume": (lifecycle.resume, "resumed"),
    "cancel": (lifecycle.cancel, "cancelled"),
}


class SteeringAdmin(ReadOnlyAdmin):
    def get_urls(self) -> list[URLPattern]:
        views: dict[str, Any] = {
            "progress": self.progress,
            "forecast": self.forecast,
            "results": self.results,
            "steer": require_POST(self.steer),
            "test": require_POST(self.test),
        }
        guarded = self.admin_site.admin_view
        own = [
            path(f"<uuid:pk>/{name}/", guarded(view), name=f"campaigns_campaign_{name}")
            for name, view in views.items()
        ]
        return [*own, *super().get_urls()]

    def campaign(self, request: HttpRequest, pk: UUID, permission: str) -> Campaign:
        if not self.granted(request, permission):
            raise PermissionDenied
        return get_object_or_404(Campaign, pk=pk)

    def progress(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        campaign = self.campaign(request, pk, "view")
        context = summary(campaign) | {"progress": figures.progress(campaign)}
        return TemplateResponse(request, "console/campaigns/progress.html", context)

    def forecast(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        """Fetched after the page, since it may take seconds."""
        campaign = self.campaign(request, pk, "view")
        context: dict[str, Any] = {"campaign": campaign, "imports": _imports(campaign)}
        context["importing"] = any(upload.is_unfinished for upload in context["imports"])
        try:
            if not context["importing"]:
                context["forecast"] = found = forecast(campaign)
                context["rows"] = figures.forecast_rows(found)
                context["duration"] = _roughly(found.duration.total_seconds())
        except InvalidCampaign as error:
            context["problems"] = in_words(error.errors)
        return TemplateResponse(request, "console/campaigns/forecast.html", context)

    def steer(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        campaign, action = self.campaign(request, pk, "change"), request.POST.get("do", "")
        try:
            if action in ("launch", "cancel") and not request.POST.get("confirmed"):
                return self._ask(request, campaign, action)
            if action == "launch":
                _launch(request, pk)
            elif action in STEPS:
                step, done = STEPS[action]
                step(pk)
                audit.record(request, f"{done} campaign", campaign, campaign.name)
        except (InvalidAudience, InvalidCampaign) as error:
            _report(request, in_words(error.errors))
        except WrongStatus as error:
            _report(request, [str(error)])
        return redirect(PAGE, pk)

    def test(self, request: HttpRequest, pk: UUID) -> HttpResponse:
        campaign = self.campaign(request, pk, "change")
        user_id = request.POST.get("user", "").strip().replace("\0", " ")
        try:
            (sent,) = send_test(campaign, [user_id])
        except InvalidCampaign as error:
            _report(
                request,
                ["No user has this id."]
                if "user_ids.0" in error.errors
                else in_words(error.errors),
            )
            context = {"title": campaign.name, "original": campaign, "tested": user_id}
            context |= self.page_context(request, campaign)
            return self.render(request, self.page_template, context)
        audit.record(request, "sent a campaign test", sent.notification, campaign.name)
        messages.success(request, f"The test is on its way. {TEST_TERMS}")
        return redirect(PAGE, pk)

    def results(self, request: HttpRequest, pk: UUID) -> StreamingHttpResponse:
        """It says what each person was sent, which is not for everyone who runs campaigns."""
        campaign = self.campaign(request, pk, "view")
        if not request.user.has_perm("delivery.view_notification"):
            raise PermissionDenied
        audit.record(request, "exported campaign results", campaign, campaign.name)
        return StreamingHttpResponse(
            results_csv(campaign),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": f'attachment; filename="campaign-{pk}.csv"'},
        )

    def _ask(self, request: HttpRequest, campaign: Campaign, action: str) -> HttpResponse:
        context = summary(campaign) | {"title": campaign.name, "original": campaign, "do": action}
        if action == "launch":
            context["size"] = parse_audience(campaign.audience).recipients(timezone.now()).count()
            context["seen"] = fingerprint(campaign)
        return self.render(request, "console/campaigns/confirm.html", context)


def summary(campaign: Campaign) -> dict[str, Any]:
    return {
        "campaign": campaign,
        "tone": figures.TONES.get(campaign.status),
        "audience": figures.audience_in_words(campaign.audience),
        "schedule": figures.schedule_in_words(campaign),
        "is_over": campaign.status in (CampaignStatus.FINISHED, CampaignStatus.CANCELLED),
    }


@transaction.atomic
def _launch(request: HttpRequest, pk: UUID) -> None:
    campaign = runs.lock(pk)
    if request.POST.get("seen") != fingerprint(campaign):
        raise WrongStatus("Someone changed this campaign just now. Look at it, then launch again.")
    if any(upload.is_unfinished for upload in _imports(campaign)):
        raise WrongStatus("Its list is still being imported. Launch it when that has finished.")
    lifecycle.launch(pk)
    audit.record(request, "launched campaign", campaign, campaign.name)


def _imports(campaign: Campaign) -> list[Upload]:
    """Into the lists that the audience names. Uploads are kept for a week, so they are few."""
    uploads = Upload.objects.filter(list_name__in=[*_lists(campaign.audience)], dry_run=False)
    return list(uploads.order_by("-id"))


def _lists(audience: dict[str, Any]) -> Iterator[str]:
    if "list" in audience:
        yield audience["list"].strip()
    if "exclude" in audience:
        yield from _lists(audience["exclude"])


def _roughly(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    now = timezone.now()
    return f"about {timesince(now - timedelta(seconds=seconds), now)}"


def _report(request: HttpRequest, problems: list[str]) -> None:
    for problem in problems:
        messages.error(request, problem)
