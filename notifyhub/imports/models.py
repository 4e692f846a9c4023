from django.db import models
from django.utils import timezone

from notifyhub.campaigns.models import LONGEST_LIST_NAME
from notifyhub.imports.csvfile import UTF_8
from notifyhub.imports.report import Tally


class Status(models.TextChoices):
    DRAFT = "draft", "Needs checking"  # nothing is imported until the columns are confirmed
    WAITING = "waiting"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    STOPPED = "stopped"


UNFINISHED = (Status.WAITING, Status.RUNNING)


class Upload(models.Model):
    """A file that was uploaded in the admin, and how far its import has come."""

    file_name = models.CharField("file", max_length=255)
    region = models.CharField(max_length=2, blank=True)
    list_name = models.CharField("list", max_length=LONGEST_LIST_NAME, blank=True)
    dry_run = models.BooleanField(default=False)
    readdresses = models.BooleanField(default=True)  # may change existing users' addresses
    encoding = models.CharField(max_length=40, blank=True, default=UTF_8, db_default=UTF_8)
    mapping = models.JSONField(default=dict, db_default={}, help_text="How to read each column.")
    all_left = models.BooleanField(default=False, db_default=False)  # the file lists opt-outs
    samples = models.JSONField(
        default=list, db_default=[], db_column="survey", help_text="Values; kept with the file."
    )
    erased = models.JSONField(default=list, db_default=[])  # hashes of erased people to skip
    author = models.CharField(max_length=150)
    created_at = models.DateTimeField("uploaded", auto_now_add=True)

    status = models.CharField(max_length=10, choices=Status.choices, default=Status.WAITING)
    error = models.TextField(blank=True)
    columns = models.JSONField(default=list, help_text="Each header, its meaning and any caution.")
    rows = models.PositiveIntegerField(null=True)
    counts = models.JSONField(default=dict)

    attempt = models.PositiveIntegerField(default=0)
    fruitless_attempts = models.PositiveIntegerField(default=0)
    leased_until = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "user import"
        permissions = [("readdress_users", "Can change users' email and phone by import")]

    def __str__(self) -> str:
        return self.file_name

    @property
    def tally(self) -> Tally:
        return Tally(**self.counts)

    @property
    def is_unfinished(self) -> bool:
        return self.is_draft or self.status in UNFINISHED

    @property
    def is_draft(self) -> bool:
        return self.status == Status.DRAFT


class Piece(models.Model):
    """A chunk of an uploaded file. It is a row because web and workers share no disk."""

    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="pieces")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"Piece {self.pk}"


class ReportedRow(models.Model):
    pk = models.CompositePrimaryKey("upload", "refused", "line")
    upload = models.ForeignKey(
        Upload, on_delete=models.CASCADE, related_name="reported_rows", db_index=False
    )
    refused = models.BooleanField()
    line = models.PositiveIntegerField()
    reason = models.TextField()
    cells = models.JSONField()

    def __str__(self) -> str:
        return f"Line {self.line}"
