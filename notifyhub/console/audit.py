"""The audit log: every change that staff make, and every export."""

from django.db.models import Model
from django.http import HttpRequest

from notifyhub.console.models import AuditEntry


def record(
    request: HttpRequest, action: str, subject: Model | None = None, detail: str = ""
) -> None:
    """`action` is a few fixed words, such as "launched campaign". Keep people out of `detail`."""
    AuditEntry.objects.create(
        actor=request.user.get_username(),
        action=action,
        model=subject._meta.label if subject else "",
        object_id=str(subject.pk) if subject else "",
        detail=detail,
    )
