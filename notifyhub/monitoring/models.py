from django.db import models

from notifyhub.core.ids import new_id


class Heartbeat(models.Model):
    """When a task that beat published last ran. There is one row."""

    at = models.DateTimeField()

    def __str__(self) -> str:
        return f"beat at {self.at}"


class Watch(models.Model):
    """A single row. The process that locks it checks the alerts for all processes."""

    since = models.DateTimeField()  # since when checks have run without a gap
    looked_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"watching since {self.since}"


class Kind(models.TextChoices):
    DEAD_LETTER_DEPTH = "dead_letter_depth", "Dead letters are piling up"
    DEAD_LETTER_AGE = "dead_letter_age", "Dead letters are being left"
    CRITICAL_DEAD = "critical_dead", "A critical message has died"
    PROVIDER_FAILING = "provider_failing", "A provider only fails"
    BREAKER_OPEN = "breaker_open", "A provider is out of service"
    CONFIGURATION_ERROR = "configuration_error", "A provider refuses our configuration"
    QUEUE_STALLED = "queue_stalled", "A high-priority queue is stalled"
    LONG_WAIT = "long_wait", "Something has waited too long"
    BEAT_SILENT = "beat_silent", "Beat is silent"
    ARCHIVE_BEHIND = "archive_behind", "Settled messages are staying in the queue"
    CAMPAIGN_HALTED = "campaign_halted", "A campaign has paused itself"
    DATABASE = "database_unavailable", "The database cannot take notifications"
    TEST = "test", "This is a test"


class Alert(models.Model):
    """One occurrence of a problem, from its start until it clears."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    kind = models.CharField(max_length=30, choices=Kind.choices)
    subject = models.CharField(max_length=100, blank=True)  # a provider, queue or campaign
    detail = models.TextField()
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()
    cleared_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "subject"],
                name="alert_open_once",
                condition=models.Q(cleared_at__isnull=True),
            )
        ]

    def __str__(self) -> str:
        title = self.get_kind_display()
        return f"{title}: {self.subject}" if self.subject else title


class Turn(models.TextChoices):
    STARTED = "started"
    CLEARED = "cleared"


class Notice(models.Model):
    """A message to one destination that an alert started or cleared."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    alert = models.ForeignKey(Alert, on_delete=models.CASCADE, related_name="notices")
    turn = models.CharField(max_length=10, choices=Turn.choices)
    destination = models.CharField(max_length=254)
    due_at = models.DateTimeField(null=True)  # null once the destination has accepted it
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["alert", "turn", "destination"], name="notice_once")
        ]

    def __str__(self) -> str:
        return f"{self.turn} to {self.destination}"


class Rollup(models.Model):
    """One figure over one step of time. With a step of zero, over all time."""

    step = models.DurationField()
    start = models.DateTimeField()
    name = models.CharField(max_length=20)
    subject = models.CharField(max_length=100, blank=True)  # a provider, priority, status or queue
    label = models.CharField(max_length=100, blank=True)  # a result, code, reason or bucket
    amount = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["step", "start", "name", "subject", "label"], name="rollup_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.subject} {self.label}: {self.amount}"


class DeepCount(models.Model):
    """Background counts of backlogs too large to count in a request. At most one row."""

    waits = models.JSONField()
    next_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"to be counted again at {self.next_at}"


class ReleasedChunks(models.Model):
    """Since when a queue's claimable chunks have been the same."""

    queue = models.CharField(max_length=20, primary_key=True)
    checksum = models.TextField()
    since = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.queue} unchanged since {self.since}"


class Progress(models.Model):
    """The state of the metrics' counters. Whoever locks this one row updates them for everyone.

    Their position in the journal is `Journal.summed`, where retention can read it.
    """

    at = models.DateTimeField()  # every event committed before this has been counted
    # Release 0.1.0 reads events by id, from this one. The journal's first reader takes it over.
    next_event = models.UUIDField()
    # In the entries up to `start_position`, events before `start_event` are not counted: that
    # release has passed them, or they were over a week old.
    start_position = models.BigIntegerField(null=True)
    start_event = models.UUIDField(null=True)

    def __str__(self) -> str:
        return f"summed up to {self.at}"
