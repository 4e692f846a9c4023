"""A run's counts as chunks change. A person in a chunk counts once, and after that by delivery."""

from collections.abc import Mapping

from notifyhub.delivery.models import Tally


def add(run_id: int, channel: str, amounts: Mapping[str, int]) -> None:
    Tally.objects.bulk_create(
        Tally(run_id=run_id, channel=channel, name=name, amount=amount)
        for name, amount in amounts.items()
        if amount
    )
