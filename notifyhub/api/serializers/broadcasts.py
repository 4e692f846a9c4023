"""Broadcasts as the API takes and shows them."""

from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from notifyhub.api.serializers.fields import (
    OPTIONAL,
    Identifier,
    Items,
    JsonObject,
    Moment,
    Strict,
    Text,
    choice,
)
from notifyhub.api.serializers.submissions import KEY_REQUIRED
from notifyhub.broadcasts.accept import MOST_USER_IDS, BroadcastSubmission
from notifyhub.broadcasts.progress import BroadcastStatus
from notifyhub.campaigns.lists import list_name
from notifyhub.delivery.intake.submissions import Submission
from preferences.addresses import check_user_id


class BroadcastSubmissionSerializer(Strict):
    """Give either `list` or `user_ids`. The key is required, here or in the header."""

    type = Text(max_length=100)
    idempotency_key = Identifier(**OPTIONAL)
    data = JsonObject(**OPTIONAL)  # type: ignore[assignment]
    list = Text(list_name, **OPTIONAL, help_text="The name of a list.")
    user_ids = Items(
        child=Identifier(check_user_id), allow_empty=False, max_length=MOST_USER_IDS, **OPTIONAL
    )
    actor = Identifier(
        check_user_id, **OPTIONAL, help_text="The id of the user who caused it, who is left out."
    )
    tenant = Identifier(**OPTIONAL)
    occurred_at = Moment(**OPTIONAL)
    send_at = Moment(**OPTIONAL)
    expires_at = Moment(**OPTIONAL)
    collapse_key = Text(**OPTIONAL)

    def validate(self, attrs: dict[str, Any]) -> BroadcastSubmission:
        given = {name: value for name, value in attrs.items() if value is not None}
        if not given.get("idempotency_key"):
            raise ValidationError(KEY_REQUIRED)
        if ("list" in given) == ("user_ids" in given):
            raise ValidationError({"list": "Give either `list` or `user_ids`."})
        name, user_ids = given.pop("list", ""), given.pop("user_ids", ())
        return BroadcastSubmission(Submission(**given), name, user_ids)


class BroadcastSerializer(Strict):
    """Shows a `Progress`."""

    id = serializers.UUIDField(source="broadcast.id")
    type = Text(source="broadcast.run.type")
    idempotency_key = Text(source="broadcast.idempotency_key")
    list = Text(source="broadcast.list_name", allow_null=True)
    actor = Text(source="broadcast.run.actor.external_id", allow_null=True)
    tenant = Text(source="broadcast.run.tenant_id", allow_null=True)
    status = choice(*BroadcastStatus.values)
    people = serializers.IntegerField(
        source="broadcast.people",
        help_text="Without the actor. It grows while a long list is read.",
    )
    counts = serializers.DictField(
        source="counts.statuses", child=serializers.IntegerField(), help_text="By delivery status."
    )
    engagement = serializers.DictField(source="counts.engagement", child=serializers.IntegerField())
    created_at = Moment(source="broadcast.run.started_at")
    due_at = Moment(source="broadcast.run.occurrence")
    expires_at = Moment(source="broadcast.run.deadline", allow_null=True)
