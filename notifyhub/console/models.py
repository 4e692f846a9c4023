from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone


class Staff(AbstractUser):
    """Someone who logs in to the admin. The people who are notified are recipients."""

    class Meta:
        verbose_name = "staff member"


class AuditEntry(models.Model):
    """Something that a staff member did. It names no address and no user id, which get erased."""

    at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=150)  # a name, so that it outlives the account
    action = models.CharField(max_length=100)
    model = models.CharField(max_length=100, blank=True)
    object_id = models.CharField(max_length=255, blank=True)
    detail = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.action} by {self.actor}"
