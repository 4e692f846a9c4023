"""Why something cannot be done with a campaign."""

from collections.abc import Mapping


class InvalidCampaign(ValueError):
    def __init__(self, errors: Mapping[str, str]) -> None:
        super().__init__(" ".join(f"{field}: {error}" for field, error in errors.items()))
        self.errors = dict(errors)


class WrongStatus(Exception):
    """The campaign's status does not allow this."""
