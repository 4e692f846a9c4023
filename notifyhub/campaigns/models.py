from django.db import models

from preferences.models import Recipient

LONGEST_LIST_NAME = 100


class RecipientList(models.Model):
    """A named set of users, usually filled by an import."""

    name = models.CharField(max_length=LONGEST_LIST_NAME, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name = "list"
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class ListMember(models.Model):
    # The unique constraint's index serves look-ups by list.
    list = models.ForeignKey(
        RecipientList, on_delete=models.CASCADE, related_name="members", db_index=False
    )
    recipient = models.ForeignKey(Recipient, on_delete=models.CASCADE, related_name="memberships")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["list", "recipient"], name="member_once")]

    def __str__(self) -> str:
        return f"{self.recipient} in {self.list}"


class LocationKind(models.TextChoices):
    LAST = "last"
    HOME = "home"
    WORK = "work"


class Location(models.Model):
    """A user's newest position of one kind. No history is kept."""

    recipient = models.ForeignKey(
        Recipient, on_delete=models.CASCADE, related_name="locations", db_index=False
    )
    kind = models.CharField(max_length=4, choices=LocationKind.choices)
    lat = models.FloatField()
    lon = models.FloatField()
    at = models.DateTimeField()
    cell = models.BigIntegerField(help_text="The H3 cell that holds the position.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["recipient", "kind"], name="location_once")]
        indexes = [models.Index(fields=["cell"], name="location_cell")]

    def __str__(self) -> str:
        return f"{self.kind} position of {self.recipient}"
