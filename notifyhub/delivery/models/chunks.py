"""The people whom a run has yet to reach. They have no notification or delivery rows."""

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GistIndex
from django.db import models
from django.db.models import F, Func, Q, Value
from django.utils import timezone

from notifyhub.delivery.models.relations import UNCHECKED
from notifyhub.delivery.models.runs import Run
from notifyhub.delivery.statuses import Reason, Status


class ChunkState(models.TextChoices):
    WAITING = "waiting"  # for the pacer
    RELEASED = "released"
    LEASED = "leased"


class Chunk(models.Model):
    """Up to 500 people of one run, on one channel, who are due at the same time.

    A claim moves people into a new row, so a leased chunk's id stands for its lease.
    """

    run = models.ForeignKey(Run, related_name="+", **UNCHECKED)
    queue = models.CharField(max_length=20)
    region = models.CharField(max_length=100, blank=True)  # if the campaign gives it a rate
    # A broadcast's producer. Campaigns' chunks have 0, and only they wait for the pacer.
    producer_id = models.BigIntegerField(default=0, db_default=0)
    # How far into its broadcast it is: 0 for the first chunk, 1 for the next 9, 2 for the next 90.
    # A producer's tiers take turns, so a small broadcast does not wait for the end of a large one.
    tier = models.PositiveSmallIntegerField(default=0, db_default=0)
    recipients = ArrayField(models.BigIntegerField())  # in ascending order
    # Its people or, once it has started, its deliveries that have no outcome yet.
    size = models.PositiveIntegerField()
    due_at = models.DateTimeField()

    state = models.CharField(max_length=10, choices=ChunkState.choices, default=ChunkState.WAITING)
    status = models.CharField(max_length=10, choices=Status.choices)
    reason = models.CharField(max_length=20, choices=Reason.choices, blank=True)
    blocked_by = models.CharField(max_length=120, blank=True)  # a provider, or a pause's key
    # The deliveries for each person that a rate was charged for. Null if no rate applied.
    weight = models.FloatField(null=True)

    leased_until = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    started = models.TextField(blank=True)  # JSON: a `Started` for each delivery
    recorded = ArrayField(models.BigIntegerField(), default=list)  # of those, by serial number

    class Meta:
        db_table = "queue_chunk"
        indexes = [
            models.Index(
                fields=["run", "state", "queue", "region", "blocked_by", "due_at", "id"],
                name="chunk_of_run",
            ),
            # Read it by stream: see the database function `broadcast_streams`.
            models.Index(
                fields=["queue", "producer_id", "tier", "blocked_by", "due_at", "id"],
                name="chunk_of_broadcast",
                condition=Q(state=ChunkState.RELEASED, producer_id__gt=0),
            ),
            models.Index(
                fields=["leased_until"], name="chunk_lease", condition=Q(leased_until__isnull=False)
            ),
            # The run is a range too, since GiST takes a plain number only with an extension.
            GistIndex(
                Func(F("run"), F("run"), Value("[]"), function="int8range"),
                Func(F("recipients"), function="chunk_span"),
                name="chunk_of_person",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.size} of run {self.run_id}"

    @property
    def channel(self) -> str:
        return self.queue.partition(".")[0]

    @property
    def is_paced(self) -> bool:
        return not self.producer_id


class Stall(models.Model):
    """While it lasts, nothing of a run that waits for this provider or pause is tried.

    With an empty `blocked_by` it stops the people who have not been tried yet.
    """

    run = models.ForeignKey(Run, on_delete=models.CASCADE, related_name="+", db_index=False)
    queue = models.CharField(max_length=20)
    blocked_by = models.CharField(max_length=120, blank=True)
    reason = models.CharField(max_length=20, choices=Reason.choices)
    streak = models.BigIntegerField()  # deliveries that were blocked since one last went
    since = models.DateTimeField(default=timezone.now)
    until = models.DateTimeField(null=True)  # null while the streak may be chance

    class Meta:
        db_table = "queue_stall"
        constraints = [
            models.UniqueConstraint(fields=["run", "queue", "blocked_by"], name="stall_once")
        ]

    def __str__(self) -> str:
        return f"run {self.run_id} waits for {self.blocked_by or 'any provider'}"
