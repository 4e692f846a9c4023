"""Removing what audiences know about one user."""

from django.db import transaction

from notifyhub.campaigns.models import ListMember, Location
from preferences.models import Recipient


@transaction.atomic
def forget(recipient: Recipient) -> None:
    """Deletes positions and memberships. Call it in the transaction that erases the user."""
    # Waits for reports and imports under way, and holds back later ones until the user is gone.
    Recipient.objects.select_for_update().get(pk=recipient.pk)
    Location.objects.filter(recipient=recipient).delete()
    ListMember.objects.filter(recipient=recipient).delete()
