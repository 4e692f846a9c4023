"""Named lists of users."""

from collections.abc import Collection

from django.db import connection, transaction
from django.db.models import QuerySet, Value
from django.db.models.functions import Lower

from notifyhub.campaigns.models import FOLDED_NAME, LONGEST_LIST_NAME, ListMember, RecipientList
from preferences.models import Recipient

MOST_ADDED = 1000  # by one call or form

# Only a deletion or a renaming waits for this lock, so calls that add to one list run together.
HOLD_LISTS = "SELECT id FROM campaigns_recipientlist WHERE name = ANY(%s) ORDER BY id FOR KEY SHARE"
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
def add_to_list(name: str, recipient_ids: Collection[int]) -> int:
    """Creates the list if need be, and returns how many joined. Erased users are passed over."""
    name = list_name(name)
    while not (held := hold_lists([name])):
        RecipientList.objects.bulk_create([RecipientList(name=name)], ignore_conflicts=True)
    with connection.cursor() as cursor:
        cursor.execute(ADD_MEMBERS, [held[0], list(recipient_ids)])
        return int(cursor.rowcount)


def remove_from_list(recipient_list: RecipientList, recipient: Recipient) -> bool:
    """Returns whether they were a member."""
    removed, _ = recipient_list.members.filter(recipient=recipient).delete()
    return bool(removed)


def hold_lists(names: Collection[str]) -> list[int]:
    """The ids of those that exist, which then cannot be deleted until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute(HOLD_LISTS, [list(names)])
        return [id for (id,) in cursor.fetchall()]


def memberships() -> QuerySet[ListMember]:
    """Without those of deleted lists, which wait to be removed."""
    return ListMember.objects.filter(list__name__isnull=False)


def lists_of(recipient: Recipient) -> list[str]:
    theirs = memberships().filter(recipient=recipient).order_by("list__name")
    return [str(name) for name in theirs.values_list("list__name", flat=True)]


def lists_beginning(text: str) -> QuerySet[RecipientList]:
    """The lists whose names begin with this text in any letter case, in order."""
    lists = RecipientList.objects.alias(folded=FOLDED_NAME).order_by(FOLDED_NAME)
    return (
        lists.filter(folded__startswith=Lower(Value(text))) if text.isprintable() else lists.none()
    )
