from datetime import datetime
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from preferences.models import Recipient, Tenant

# A constraint would lock the person's row for each message, and wait for whoever is editing it.
OWNER: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "related_name": "+",
}


class Inbox(models.Model):
    """Numbers every arrival and change. Writers lock it, so numbers are committed in order.

    A person's inbox for messages without a tenant has the person's id. Their inbox in a tenant
    has a negative one, from `TenantInbox`. So whatever goes by this id stays within one tenant.
    """

    id = models.BigIntegerField(primary_key=True)
    seq = models.BigIntegerField()

    def __str__(self) -> str:
        return str(self.pk)


class TenantInbox(models.Model):
    """Gives a person's inbox in one tenant its id."""

    recipient = models.ForeignKey(Recipient, **OWNER)
    tenant = models.ForeignKey(Tenant, db_index=False, **OWNER)
    tenant_created_at = models.DateTimeField()  # a later tenant with this id has other inboxes

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "recipient", "tenant_created_at"], name="inbox_of_tenant"
            )
        ]

    def __str__(self) -> str:
        return f"{self.recipient_id} in {self.tenant_id}"

    @property
    def inbox_id(self) -> int:
        return -self.pk


class Message(models.Model):
    id = models.UUIDField(primary_key=True)  # the delivery's id
    inbox_id = models.BigIntegerField()
    notification_id = models.UUIDField()
    type = models.CharField(max_length=100)
    apps = ArrayField(models.TextField(), default=list)  # empty for all
    content = models.JSONField()
    sensitive = models.BooleanField(default=False)  # only the recipient may see the content
    collapse_key = models.CharField(max_length=255, blank=True)
    collapse_scope = models.TextField(blank=True, default="", db_default="")
    seq = models.BigIntegerField()  # of its arrival
    changed_seq = models.BigIntegerField(null=True)  # of its latest change
    occurred_at = models.DateTimeField()
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    read_at = models.DateTimeField(null=True)
    archived_at = models.DateTimeField(null=True)
    # the row stays, emptied, so that clients that were offline learn of it
    withdrawn = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["inbox_id", "seq"], name="inbox_order")]
        indexes = [
            models.Index(
                fields=["inbox_id", "changed_seq"],
                name="inbox_changed",
                condition=Q(changed_seq__isnull=False),
            ),
            models.Index(
                fields=["inbox_id"],
                name="inbox_unread",
                condition=Q(read_at=None, archived_at=None, withdrawn=False),
            ),
            models.Index(
                fields=["inbox_id", "collapse_key"],
                name="inbox_collapse",
                condition=Q(withdrawn=False) & ~Q(collapse_key=""),
            ),
            models.Index(
                fields=["expires_at"], name="inbox_expiry", condition=Q(expires_at__isnull=False)
            ),
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.id}"

    def shown(self) -> dict[str, Any]:
        """The message as both the REST API and the socket return it."""
        return {
            "id": str(self.id),
            "notification_id": str(self.notification_id),
            "type": self.type,
            "seq": self.seq,
            **{name: self.content.get(name) or None for name in ("title", "body", "link", "image")},
            "data": self.content.get("data", {}),
            "collapse_key": self.collapse_key or None,
            "occurred_at": _iso(self.occurred_at),
            "created_at": _iso(self.created_at),
            "expires_at": _iso(self.expires_at),
            **self.marks(),
        }

    def marks(self) -> dict[str, Any]:
        return {
            "read": self.read_at is not None,
            "read_at": _iso(self.read_at),
            "archived": self.archived_at is not None,
        }


class RunBatch(models.Model):
    """Messages that a campaign's run stored together. Cancelling the run withdraws them.

    The rows go when it finishes. An index of messages by run would grow with every inbox.
    """

    run_id = models.BigIntegerField(db_index=True)
    message_ids = ArrayField(models.UUIDField())

    def __str__(self) -> str:
        return f"{len(self.message_ids)} of run {self.run_id}"


class Gateway(models.Model):
    """A `notifyhub socket` process. Its connections count only while it keeps reporting."""

    id = models.UUIDField(primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.id)


class Connection(models.Model):
    id = models.UUIDField(primary_key=True)
    gateway = models.ForeignKey(Gateway, on_delete=models.CASCADE, related_name="+")
    inbox_id = models.BigIntegerField(db_index=True)
    app = models.CharField(max_length=100, blank=True)

    def __str__(self) -> str:
        return str(self.id)


def _iso(moment: datetime | None) -> str | None:
    return moment.isoformat().replace("+00:00", "Z") if moment else None
