from django.contrib.postgres.fields import ArrayField
from django.db import models


class JournalEntry(models.Model):
    """The events that one statement added. A trigger writes it, in the same transaction."""

    event_ids = ArrayField(models.UUIDField())
    size = models.PositiveIntegerField()
    at = models.DateTimeField()
    # The log keeps these events in no earlier partition. Null if version 0.1.0 wrote the entry.
    since = models.DateTimeField(null=True)
    # For compact records: their events counted by what they say, so that no total reads them.
    sums = models.JSONField(null=True)
    position = models.BigIntegerField(null=True, unique=True)  # given once it has committed

    class Meta:
        db_table = "warehouse_entry"
        verbose_name_plural = "entries"

    def __str__(self) -> str:
        return f"{self.size} events at {self.position}"


class Journal(models.Model):
    """A single row with the position that each job has reached in the journal."""

    numbered = models.BigIntegerField(default=0)
    counted = models.BigIntegerField(default=0)
    summed = models.BigIntegerField(null=True)  # by the metrics; null until their first pass
    forgotten = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"journal at {self.numbered}"


class DailyTotal(models.Model):
    """How often deliveries came to one outcome on one day, in UTC. It names no person."""

    day = models.DateField()
    type = models.CharField(max_length=100)
    producer = models.CharField(max_length=100)
    campaign_id = models.UUIDField(null=True)
    channel = models.CharField(max_length=10)
    provider = models.CharField(max_length=100, blank=True)
    outcome = models.CharField(max_length=20)  # a final status, or a report such as "opened"
    reason = models.CharField(max_length=20, blank=True)
    count = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=[
                    *("day", "type", "producer", "campaign_id"),
                    *("channel", "provider", "outcome", "reason"),
                ],
                name="daily_total_once",
                nulls_distinct=False,
            )
        ]

    def __str__(self) -> str:
        return f"{self.day} {self.type} {self.outcome}: {self.count}"
