from typing import ClassVar, Self

from django.db import models


class Message(models.Model):
    token = models.TextField()
    email = models.TextField()  # empty for a push
    name = models.TextField()
    headline = models.TextField()
    code = models.TextField()
    status = models.TextField(default="queued")
    sent_at = models.DateTimeField(null=True)

    objects: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        app_label = "baseline"

    def __str__(self) -> str:
        return f"message {self.pk}"
