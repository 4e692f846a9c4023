import uuid

from django.db import models


class Section(models.TextChoices):
    DEFAULTS = "defaults"
    CATEGORY = "category"
    CAP = "cap"
    LAYOUT = "layout"
    TYPE = "type"
    TEMPLATE = "template"
    SEQUENCE = "sequence"


class Revision(models.Model):
    """One row. Writers lock it and change its token; every process polls the token."""

    token = models.UUIDField(default=uuid.uuid4)

    def __str__(self) -> str:
        return str(self.token)


class Entry(models.Model):
    """One item of the catalog, such as a type, a category or a cap."""

    section = models.CharField(max_length=20, choices=Section.choices)
    key = models.CharField(max_length=300)
    # Null for categories, layouts and templates, which have tables of their own.
    definition = models.JSONField(null=True)
    # The value from the last file applied. If the catalog differs, someone has edited it since.
    applied = models.JSONField(null=True)
    changed_at = models.DateTimeField(auto_now=True)
    changed_by = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["section", "key"], name="entry_key")]

    def __str__(self) -> str:
        return self.key or self.section


class DefaultsEntry(Entry):
    class Meta:
        proxy = True
        verbose_name = verbose_name_plural = "defaults"


class CapEntry(Entry):
    class Meta:
        proxy = True
        verbose_name = "frequency cap"


class LayoutEntry(Entry):
    class Meta:
        proxy = True
        verbose_name = "email layout"


class TypeEntry(Entry):
    class Meta:
        proxy = True
        verbose_name = "message type"


class SequenceEntry(Entry):
    class Meta:
        proxy = True
        verbose_name = "sequence"


class SequenceVersion(models.Model):
    """A sequence as one edit left it. It never changes, so a run can finish as it began."""

    sequence = models.CharField(max_length=100)
    number = models.PositiveIntegerField()
    definition = models.JSONField()
    author = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["sequence", "number"], name="sequence_version_number")
        ]

    def __str__(self) -> str:
        return f"{self.sequence} v{self.number}"
