"""In-app messages."""

from typing import Any

from rest_framework import serializers

from notifyhub.api.serializers.fields import JsonObject, Moment, Strict
from notifyhub.inbox.models import Message


class InboxMessageSerializer(Strict):
    id = serializers.UUIDField(help_text="Also the id of its delivery.")
    notification_id = serializers.UUIDField()
    type = serializers.CharField()
    seq = serializers.IntegerField()
    title = serializers.CharField(allow_null=True)
    body = serializers.CharField(allow_null=True)
    link = serializers.CharField(allow_null=True)
    image = serializers.CharField(allow_null=True)
    data = JsonObject()  # type: ignore[assignment]
    collapse_key = serializers.CharField(allow_null=True)
    occurred_at = Moment()
    created_at = Moment()
    expires_at = Moment(allow_null=True)
    read = serializers.BooleanField()
    read_at = Moment(allow_null=True)
    archived = serializers.BooleanField()

    def to_representation(self, instance: Message) -> dict[str, Any]:
        return instance.shown()


class UnreadCountSerializer(Strict):
    unread_count = serializers.IntegerField()


class MarkedMessageSerializer(InboxMessageSerializer, UnreadCountSerializer):
    pass


class InboxSerializer(UnreadCountSerializer):
    results = InboxMessageSerializer(many=True)
    next = serializers.CharField(allow_null=True)
    seq = serializers.IntegerField()


class InboxQuerySerializer(Strict):
    unread = serializers.BooleanField(default=None, allow_null=True)
    archived = serializers.BooleanField(default=False)
