"""The state of digests and frequency caps."""

from django.db import models
from django.db.models import Q

from notifyhub.core.ids import new_id
from notifyhub.delivery.models.messages import Delivery, Notification
from notifyhub.delivery.models.relations import UNCHECKED
from preferences.models import Recipient


class Digest(models.Model):
    """Events of one type, tenant and key for one person, sent as one message."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    recipient = models.ForeignKey(Recipient, on_delete=models.CASCADE, related_name="digests")
    group = models.UUIDField()  # a hash of the recipient, the tenant, the type and the digest key
    closes_at = models.DateTimeField()
    # Fixed at closing, so that every retry has the same content:
    count = models.PositiveIntegerField(null=True)
    sample = models.JSONField(default=list)
    carriers = models.JSONField(default=dict)  # by channel, the notification that is sent for all
    actor_ids = models.JSONField(default=list, db_default=[])  # the first few, in order
    actor_count = models.IntegerField(default=0, db_default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["group"], name="digest_open_once", condition=Q(count__isnull=True)
            )
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def named_actors(self) -> set[int]:
        """The actors whom its message may name."""
        return {*self.actor_ids, *(each["actor_id"] for each in self.sample if "actor_id" in each)}


class CapLock(models.Model):
    """Locked while a person's caps are counted, so that edits to the person never wait."""

    recipient = models.OneToOneField(Recipient, primary_key=True, related_name="+", **UNCHECKED)

    def __str__(self) -> str:
        return str(self.pk)


class CapUse(models.Model):
    """One delivery's use of the frequency caps. It counts unless the delivery ended unsent."""

    delivery = models.OneToOneField(Delivery, primary_key=True, related_name="+", **UNCHECKED)
    notification = models.ForeignKey(Notification, related_name="+", **UNCHECKED)
    recipient = models.ForeignKey(Recipient, related_name="+", **UNCHECKED)
    type = models.CharField(max_length=100)
    channel = models.CharField(max_length=10)
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["recipient", "at"], name="cap_use_recipient")]

    def __str__(self) -> str:
        return str(self.pk)
