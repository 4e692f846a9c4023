"""A test send: the campaign's message to chosen users, outside any run."""

from collections.abc import Sequence

from django.utils import timezone

from notifyhub.campaigns import checks
from notifyhub.campaigns.errors import InvalidCampaign
from notifyhub.campaigns.models import Campaign
from notifyhub.delivery.accepting import Accepted, accept
from notifyhub.delivery.runs import localised
from notifyhub.delivery.submissions import Submission
from notifyhub.ids import new_id
from preferences.models import Recipient


def send_test(campaign: Campaign, user_ids: Sequence[str]) -> list[Accepted]:
    """Ordinary notifications, so consent, caps and quiet hours hold for them too."""
    checks.require(checks.sending_errors(campaign, timezone.now()))
    people = Recipient.objects.in_bulk(user_ids, field_name="external_id")
    unknown = [number for number, user_id in enumerate(user_ids) if user_id not in people]
    checks.require({f"user_ids.{number}": "No such user." for number in unknown})
    submissions = [
        Submission(
            type=campaign.type,
            idempotency_key=f"campaign-test:{campaign.pk}:{new_id()}",
            user_id=user_id,
            data=localised(campaign.data, campaign.data_by_locale, people[user_id].locale),
        )
        for user_id in dict.fromkeys(user_ids)
    ]
    accepted = []
    for result in accept(campaign.producer, submissions):
        if not isinstance(result, Accepted):
            raise InvalidCampaign(result.errors)
        accepted.append(result)
    return accepted
