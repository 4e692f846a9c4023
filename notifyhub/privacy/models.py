from django.db import models

from preferences.models import Recipient


class Erasure(models.Model):
    """An erasure that the periodic sweep has yet to finish or repeat."""

    recipient = models.OneToOneField(
        Recipient, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    began_at = models.DateTimeField()
    due_at = models.DateTimeField(db_index=True)
    identity = models.JSONField(null=True)  # what to search for, until that search is done
    reached = models.UUIDField(null=True)  # the last notification of a pass that ran out of time
    reached_as_actor = models.UUIDField(null=True)  # likewise, of those that they caused

    def __str__(self) -> str:
        return f"erasure of {self.pk}"


class ErasedAddress(models.Model):
    """An erased address's hash. It is kept for a while, since a late bounce stores the address."""

    address_hash = models.UUIDField(primary_key=True)
    erased_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return str(self.pk)


class LegacyAddress(models.Model):
    """An address in the `to` of a notification from version 0.1.0, with no delivery to it."""

    address_hash = models.UUIDField(db_index=True)
    notification_id = models.UUIDField(db_index=True)

    def __str__(self) -> str:
        return f"an address of {self.notification_id}"


class ScanCursor(models.Model):
    """The last key that one of retention's table scans has reached."""

    name = models.CharField(primary_key=True, max_length=30)
    key = models.CharField(max_length=40, blank=True)
    lap_began_at = models.DateTimeField()

    class Meta:
        db_table = "privacy_bookmark"

    def __str__(self) -> str:
        return self.name


class DeferredPurge(models.Model):
    """A notification whose content was still needed when retention reached it."""

    notification_id = models.UUIDField(primary_key=True)

    class Meta:
        db_table = "privacy_holdover"

    def __str__(self) -> str:
        return str(self.pk)
