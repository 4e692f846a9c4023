"""What a producer asked for when it sent one event to many. Its run holds the message."""

from django.db import models
from django.db.models import Q

from notifyhub.core.ids import new_id
from notifyhub.delivery.models.relations import UNCHECKED
from notifyhub.producers.models import Producer


class Broadcast(models.Model):
    """It is locked while its chunks are written or cancelled. No sender needs that lock."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    producer = models.ForeignKey(Producer, related_name="+", **UNCHECKED)
    idempotency_key = models.CharField(max_length=255)
    key_hash = models.UUIDField()  # outlives erasure, so that a late repeat still sends nothing
    fingerprint = models.UUIDField()  # tells a repeat from a key used for something else
    list_name = models.CharField("list", max_length=100, blank=True)  # empty with `user_ids`

    people = models.BigIntegerField(default=0)  # written into chunks so far
    # The last person that has been read from its list. Null when all have been.
    cursor = models.BigIntegerField(null=True)
    cancelled_by = models.CharField(max_length=255, blank=True)
    cancelled_to = models.UUIDField(null=True)  # the last delivery that the cancel has reached
    has_work = models.BooleanField(default=False)  # for the background workers

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key_hash", "producer"], name="broadcast_once")
        ]
        indexes = [
            models.Index(fields=["id"], name="broadcast_work", condition=Q(has_work=True)),
            models.Index(fields=["list_name"], name="broadcast_list"),
        ]

    def __str__(self) -> str:
        return f"broadcast {self.pk}"
