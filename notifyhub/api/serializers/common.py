"""Shapes that several routes share: problems, batches and filters."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from notifyhub.api.serializers.fields import Identifier, Items, Moment, Strict, Text, choice
from notifyhub.delivery.statuses import Reason
from preferences.models import Channel

LARGEST_BATCH = 1000


class ProblemSerializer(Strict):
    title = serializers.CharField()
    status = serializers.IntegerField()
    code = serializers.CharField()
    detail = serializers.CharField()
    errors = serializers.DictField(  # type: ignore[assignment]
        child=serializers.ListField(child=serializers.CharField())
    )


class BatchResultSerializer(Strict):
    status = serializers.IntegerField()
    id = serializers.CharField(required=False)
    replayed = serializers.BooleanField(required=False)
    error = ProblemSerializer(required=False)


class BatchResultsSerializer(Strict):
    results = BatchResultSerializer(many=True)


def batch_of(item: type[Strict]) -> Items:
    """Described as a list of `item`, but left unchecked: one bad item must not fail the rest."""

    @extend_schema_field(item)
    class Unchecked(serializers.Field[Any, Any, Any, Any]):
        def run_validation(self, data: Any = None) -> Any:
            return data

    return Items(child=Unchecked(), max_length=LARGEST_BATCH)


class FilterSerializer(Strict):
    type = Text(required=False)
    producer = Text(required=False)
    campaign = serializers.UUIDField(required=False)
    broadcast = serializers.UUIDField(required=False)
    tenant = Identifier(required=False)
    user_id = Identifier(required=False)
    idempotency_key = Identifier(required=False, help_text="A notification's or a broadcast's.")
    collapse_key = Text(required=False)
    channel = choice(*Channel.values, required=False)
    provider = Text(required=False)
    reason = choice(*Reason.values, required=False)
    since = Moment(required=False)
    until = Moment(required=False)
