"""The index of `searchable` values. Types that name none have no rows in it."""

from django.db import models

from notifyhub.core.ids import new_id
from notifyhub.delivery.models.messages import Notification
from notifyhub.delivery.models.relations import UNCHECKED


class SearchTerm(models.Model):
    """One value in a notification's data. Whatever empties that data deletes these too.

    A broadcast's values are stored once, under its run's `first_id`.
    """

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    notification = models.ForeignKey(Notification, related_name="search_terms", **UNCHECKED)
    value_hash = models.UUIDField()

    class Meta:
        indexes = [
            models.Index(fields=["value_hash", "notification"], name="search_term_value"),
            models.Index(fields=["notification"], name="search_term_notification"),
        ]

    def __str__(self) -> str:
        return f"search term of {self.notification_id}"
