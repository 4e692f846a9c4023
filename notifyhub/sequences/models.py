from typing import Any, Self
from uuid import UUID

from django.db import models
from django.db.models import F, Func, Q, Value
from django.db.models.functions import Coalesce

from notifyhub.catalog.models import SequenceVersion
from notifyhub.core.ids import new_id
from notifyhub.delivery.log.partitions import Group
from notifyhub.delivery.models.relations import UNCHECKED
from notifyhub.producers.models import Producer
from preferences.models import Recipient, Tenant

EVENTS = Group(("log_product_event",), primary_key="key_hash, producer_id")


class EventQuerySet(models.QuerySet["ProductEvent"]):
    def with_data(self) -> Self:
        """Adds `data`, with sensitive fields masked. It is None once retention has dropped it."""
        field = models.JSONField()
        data = Func(F("id"), F("received_at"), function="logged_content", output_field=field)
        return self.annotate(data=data)


class ProductEvent(models.Model):
    """Something that a user did. The table is partitioned by `received_at`, as the log is.

    Its data is in `log_content`, and so is kept for as long as a message's.
    """

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    producer = models.ForeignKey(Producer, related_name="+", **UNCHECKED)
    idempotency_key = models.CharField(max_length=255, blank=True)
    key_hash = models.UUIDField()
    fingerprint = models.UUIDField(null=True)
    name = models.CharField(max_length=100)
    recipient = models.ForeignKey(Recipient, null=True, related_name="+", **UNCHECKED)
    tenant = models.ForeignKey(Tenant, null=True, related_name="+", **UNCHECKED)
    # Its key in each sequence that has it as a stop or a goal, for a start that arrives later.
    keys = models.JSONField(null=True)
    occurred_at = models.DateTimeField()
    received_at = models.DateTimeField()

    data: dict[str, Any] | None  # set by `with_data`

    objects = EventQuerySet.as_manager()

    class Meta:
        managed = False
        db_table = "log_product_event"
        verbose_name = "event"

    def __str__(self) -> str:
        return f"{self.name} {self.id}"


class RunStatus(models.TextChoices):
    WAITING = "waiting"
    FINISHED = "finished"
    STOPPED = "stopped"


class StopReason(models.TextChoices):
    EVENT = "event", "stopped by an event"
    REQUEST = "request", "stopped on request"
    REFUSED = "refused", "a step's message was refused"


class SequenceRun(models.Model):
    """One person's way through one version of a sequence."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    sequence = models.CharField(max_length=100)
    version = models.ForeignKey(SequenceVersion, related_name="+", **UNCHECKED)
    recipient = models.ForeignKey(Recipient, related_name="sequence_runs", **UNCHECKED)
    tenant = models.ForeignKey(Tenant, null=True, related_name="+", **UNCHECKED)
    key = models.CharField(max_length=200, blank=True)

    # From the event that started it. The data is dropped when the run ends.
    event_id = models.UUIDField()
    producer = models.ForeignKey(Producer, related_name="+", **UNCHECKED)
    started_at = models.DateTimeField()  # when that event occurred
    data = models.JSONField(null=True)  # with sensitive fields masked
    secrets = models.TextField(blank=True)  # the data unmasked and encrypted, if that differs
    # The latest start that came while this run was live. A stop that occurred before it starts it.
    next_start = models.JSONField(null=True)

    status = models.CharField(max_length=10, choices=RunStatus.choices, default=RunStatus.WAITING)
    step = models.PositiveSmallIntegerField(default=0)  # from 0; past the last once finished
    waiting_since = models.DateTimeField(null=True)  # what the current wait counts from
    wakes_at = models.DateTimeField(null=True)
    # For each send step that it has reached: `step`, `at`, and `notification` or `skipped`.
    sends = models.JSONField(default=list)

    ended_at = models.DateTimeField(null=True)
    reason = models.CharField(max_length=10, choices=StopReason.choices, blank=True)
    detail = models.TextField(blank=True)  # the event's name, who asked, or what was refused
    goal_until = models.DateTimeField(null=True)
    goal_met_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                *(F("recipient"), F("sequence"), F("key"), Coalesce("tenant", Value(""))),
                name="sequence_run_live",
                condition=Q(status="waiting"),
            )
        ]
        indexes = [
            models.Index(fields=["recipient", "sequence", "key"], name="sequence_run_person"),
            # By sequence, so that one that is paused or far behind is never read past.
            models.Index(
                fields=["sequence", "wakes_at"],
                include=["version", "step"],
                name="sequence_run_due",
                condition=Q(status="waiting"),
            ),
            models.Index(
                fields=["tenant"],
                name="sequence_run_tenant",
                condition=Q(status="waiting", tenant__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"{self.sequence} {self.id}"

    @property
    def notification_ids(self) -> list[UUID]:
        return [UUID(send["notification"]) for send in self.sends if "notification" in send]


class SequencePause(models.Model):
    """While it exists, the sequence's runs take no step, and their messages wait."""

    sequence = models.CharField(max_length=100, primary_key=True)
    paused_by = models.CharField(max_length=200)
    paused_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.sequence


class PersonLock(models.Model):
    """A row to lock, so that one person's events are stored one transaction at a time."""

    recipient_id = models.BigIntegerField(primary_key=True)

    def __str__(self) -> str:
        return str(self.recipient_id)


class RunTally(models.Model):
    """Part of a count. Each session adds to a shard of its own, so that writers seldom wait."""

    version = models.ForeignKey(SequenceVersion, related_name="+", **UNCHECKED)
    name = models.CharField(max_length=20)  # such as "started", or "sent:3" for a step
    shard = models.SmallIntegerField()
    count = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "name", "shard"], name="run_tally_shard")
        ]

    def __str__(self) -> str:
        return self.name
