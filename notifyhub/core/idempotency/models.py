from django.db import models


class Record(models.Model):
    """That a request was begun, and what it was answered."""

    digest = models.CharField(max_length=64, primary_key=True)  # of the request's key
    sealed_answer = models.TextField(blank=True)  # empty until it has one
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
