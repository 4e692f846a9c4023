"""Named lists of users."""

from collections.abc import Collection

from django.db import connection, transaction

from notifyhub.campaigns.models import LONGEST_LIST_NAME, RecipientList
from preferences.models import Recipient

# The lock waits for an erasure in progress. The order keeps overlapping calls from deadlocking.
ADD_MEMBERS = """
    INSERT INTO campaigns_listmember (list_id, recipient_id)
    SELECT %s, id FROM preferences_recipient
    WHERE id = ANY(%s::bigint[]) AND external_id IS NOT NULL
    ORDER BY id FOR KEY SHARE
    ON CONFLICT DO NOTHING
"""


def list_name(text: str) -> str:
    """The name as it is stored. Raises ValueError if no list can have it."""
    name = text.strip()
    if not 0 < len(name) <= LONGEST_LIST_NAME or not name.isprintable():
        raise ValueError(f"A list's name has 1 to {LONGEST_LIST_NAME} printable characters.")
    return name


@transaction.atomic
def add_to_list(name: str, recipient_ids: Collection[int]) -> None:
    """Creates the list if need be. Members and erased users are passed over."""
    recipient_list, _ = RecipientList.objects.get_or_create(name=list_name(name))
    with connection.cursor() as cursor:
        cursor.execute(ADD_MEMBERS, [recipient_list.pk, list(recipient_ids)])


def lists_of(recipient: Recipient) -> list[str]:
    lists = RecipientList.objects.filter(members__recipient=recipient)
    return list(lists.values_list("name", flat=True))
