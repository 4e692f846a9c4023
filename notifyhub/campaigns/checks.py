"""Validation of campaigns: some checks before saving, and more before sending."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from notifyhub.campaigns.audience import InvalidAudience, parse_audience
from notifyhub.campaigns.errors import InvalidCampaign
from notifyhub.campaigns.models import Campaign
from notifyhub.campaigns.schedules import parse_schedule
from notifyhub.catalog.current import catalog_with
from notifyhub.catalog.snapshot import Catalog, MessageType
from notifyhub.core.durations import parse_rate
from notifyhub.delivery.history import sensitive
from notifyhub.delivery.intake.submissions import UNKNOWN_TENANT, Submission, plan
from notifyhub.delivery.send import compose
from notifyhub.delivery.send.jobs import Job
from notifyhub.delivery.send.run_content import localised
from preferences import tenants
from preferences.models import Kind, Recipient, Tenant
from templates.rendering import RenderError

Errors = dict[str, str]


def require(errors: Errors) -> None:
    if errors:
        raise InvalidCampaign(errors)


def draft_errors(campaign: Campaign) -> Errors:
    """A draft's data may be unfinished, but it may not hold secrets."""
    errors = rate_errors(campaign)
    if tenants.unknown([campaign.tenant_id]):
        errors |= UNKNOWN_TENANT.errors
    for parse, value in ((parse_audience, campaign.audience), (parse_schedule, campaign.schedule)):
        try:
            parse(value)
        except (InvalidAudience, InvalidCampaign) as error:
            errors |= error.errors
    message_type = catalog_with({campaign.type}).types.get(campaign.type)
    if message_type is None:
        return errors | {"type": "The catalog has no such type."}
    for field, _, data in _variants(campaign):
        if hidden := [path for path in message_type.sensitive if _holds(data, path)]:
            errors[f"{field}.{hidden[0]}"] = (
                "This field is sensitive, and a campaign's data is kept and shown as it is."
            )
            break
    return errors


def rate_errors(campaign: Campaign) -> Errors:
    try:
        if campaign.rate:
            parse_rate(campaign.rate)
    except ValueError as error:
        return {"rate": f"{error}."}
    return {}


def timing_errors(campaign: Campaign, now: datetime) -> Errors:
    schedule = parse_schedule(campaign.schedule)
    errors = schedule.errors(now)
    if campaign.expires_at and campaign.expires_at <= now:
        errors["expires_at"] = "This time is in the past."
    elif campaign.expires_at and campaign.expires_at <= (schedule.first(now) or now):
        errors["expires_at"] = "It must be later than the schedule's first run."
    return errors


def sending_errors(campaign: Campaign, now: datetime) -> Errors:
    """Checked at launch and again before each run, since the catalog may have changed."""
    if errors := draft_errors(campaign):
        return errors
    catalog = catalog_with({campaign.type})
    message_type = catalog.types[campaign.type]
    if message_type.category.kind == Kind.CRITICAL:
        return {"type": "A critical type ignores opt-outs, so a campaign cannot send it."}
    if message_type.digest:
        return {"type": "This type is sent in digests, so a campaign cannot send it."}
    if message_type.fallback:
        return {"type": "This type has a fallback chain, so a campaign cannot send it."}
    # Check the data's locales and the template's, since a recipient's locale may be in only one.
    readers = [(field, locale) for field, locale, _ in _variants(campaign)]
    for field, locale in (*readers, *(("data", name) for name in message_type.template.content)):
        data = localised(campaign.data, campaign.data_by_locale, locale)
        found = message_type.data_errors(data)
        found = found or _render_errors(message_type, catalog, data, locale, campaign.tenant, now)
        if found:
            return {field + path.removeprefix("data"): text for path, text in found.items()}
    return {}


def _variants(campaign: Campaign) -> Iterator[tuple[str, str, dict[str, Any]]]:
    yield "data", "", campaign.data
    for locale, data in campaign.data_by_locale.items():
        yield f"data_by_locale.{locale}", locale, data


def _holds(data: dict[str, Any], path: str) -> bool:
    return sensitive.masked(data, [path]) != data


def _render_errors(
    message_type: MessageType,
    catalog: Catalog,
    data: dict[str, Any],
    locale: str,
    tenant: Tenant | None,
    now: datetime,
) -> Errors:
    reader = Recipient(external_id="1", name="Reader", locale=locale)
    submission = Submission(type=message_type.key, data=data)
    try:
        notification, deliveries = plan(submission, message_type, reader, (), now)
        for delivery in deliveries:
            job = Job(delivery, notification, reader, message_type, catalog, now, tenant=tenant)
            content = compose.render(job).content
            if blank := [name for name in ("subject", "body") if content.get(name) == ""]:
                return {"data": f"The {delivery.channel} {blank[0]} is empty with this data."}
    except RenderError as error:
        return {"data": f"The template fails with this data: {error}"}
    return {}
