"""A campaign's runs, and their counts."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from notifyhub.delivery.models.relations import UNCHECKED


class RunState(models.TextChoices):
    RUNNING = "running"
    PAUSED = "paused"
    CANCELLED = "cancelled"


class Run(models.Model):
    """One sending of a campaign. It holds the data, so that its notifications need no copy."""

    campaign_id = models.UUIDField()
    occurrence = models.DateTimeField()  # when it was due to start
    type = models.CharField(max_length=100)
    data = models.JSONField(default=dict)
    data_by_locale = models.JSONField(default=dict)
    state = models.CharField(max_length=10, choices=RunState.choices, default=RunState.RUNNING)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)  # set while every delivery is final

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["campaign_id", "occurrence"], name="run_once")
        ]
        indexes = [models.Index(fields=["id"], name="run_open", condition=Q(finished_at=None))]

    def __str__(self) -> str:
        return f"run {self.pk}"


class Tally(models.Model):
    """A change to one of a run's counts. Senders only append these, so none waits for another."""

    run = models.ForeignKey(Run, related_name="+", **UNCHECKED)
    channel = models.CharField(max_length=10)
    name = models.CharField(max_length=20)  # a status, or a report such as "opened"
    amount = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.name} {self.amount:+}"


class Total(models.Model):
    """The tallies that the pacer has added up so far."""

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="+", db_index=False)
    channel = models.CharField(max_length=10)
    name = models.CharField(max_length=20)
    amount = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "channel", "name"], name="total_once")
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.amount}"
