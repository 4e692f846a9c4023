from django.db import models


class ProviderState(models.Model):
    """One provider's health, shared by all workers."""

    name = models.CharField(primary_key=True, max_length=100)
    streak = models.JSONField(default=list)  # recent failures with no success after them
    # Failures since the last success. Unlike `streak` they never age out, because a quiet channel
    # fails slowly.
    failures = models.BigIntegerField(default=0, db_default=0)
    failing_since = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)  # the latest
    opened_at = models.DateTimeField(null=True)  # set while the breaker is open
    probe_at = models.DateTimeField(null=True)
    # True if the last failure had an unknown outcome: the vendor may be taking requests without
    # answering. A failed probe could then not safely be resent by another provider.
    swallowing = models.BooleanField(default=False)
    answering = models.BooleanField(default=False)  # a look-up has worked since the last failure
    throttled_until = models.DateTimeField(null=True)
    last_error = models.CharField(max_length=100, blank=True)
    misconfigured_at = models.DateTimeField(null=True)  # the latest configuration error
    configuration_error = models.CharField(max_length=100, blank=True)

    def __str__(self) -> str:
        return self.name
