from django.db import models


class Producer(models.Model):
    """A service that posts events. Idempotency keys belong to it, whichever API key it uses."""

    name = models.SlugField(unique=True, max_length=100)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class ApiKey(models.Model):
    producer = models.ForeignKey(Producer, on_delete=models.CASCADE, related_name="keys")
    prefix = models.CharField(max_length=20, unique=True, help_text="The start of the key.")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.prefix
