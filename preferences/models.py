from django.db import models


class Kind(models.TextChoices):
    CRITICAL = "critical"
    TRANSACTIONAL = "transactional"
    MARKETING = "marketing"


class Category(models.Model):
    """What a person opts in to or out of."""

    key = models.SlugField(primary_key=True, max_length=100)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=20, choices=Kind.choices)
    opt_in = models.JSONField(
        default=list, blank=True, help_text="Channels that are off until the person says yes."
    )

    class Meta:
        verbose_name_plural = "categories"

    def __str__(self) -> str:
        return self.name
