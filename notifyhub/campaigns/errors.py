"""Why something cannot be done with a campaign."""

from collections.abc import Mapping, Sequence

from notifyhub.campaigns.models import Campaign

MOST_NAMED = 5


class InvalidCampaign(ValueError):
    def __init__(self, errors: Mapping[str, str]) -> None:
        super().__init__(" ".join(f"{field}: {error}" for field, error in errors.items()))
        self.errors = dict(errors)


class WrongStatus(Exception):
    """The campaign's status does not allow this."""


class ListInUse(Exception):
    def __init__(self, campaigns: Sequence[Campaign]) -> None:
        ids = ", ".join(str(campaign.pk) for campaign in campaigns[:MOST_NAMED])
        more = " and others" if len(campaigns) > MOST_NAMED else ""
        super().__init__(
            f"It is in the audience of an unfinished campaign: {ids}{more}. "
            "Change that audience, or cancel the campaign."
        )
        self.campaigns = campaigns
