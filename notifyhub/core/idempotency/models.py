from django.db import models


class Record(models.Model):
    """A request that has begun and, once it has finished, its response."""

    digest = models.CharField(max_length=64, primary_key=True)  # of the request's key
    # Empty until the request finishes.
    encrypted_answer = models.TextField(blank=True, db_column="sealed_answer")
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
