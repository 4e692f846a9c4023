from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from notifyhub.api.serializers.common import batch_of
from notifyhub.api.serializers.fields import Identifier, Moment, Strict, choice
from notifyhub.campaigns.models import LocationKind


class Degrees(serializers.FloatField):
    def to_internal_value(self, data: Any) -> Any:
        if type(data) not in (int, float):
            raise ValidationError("Expected a number.")
        return data


class LocationSerializer(Strict):
    user_id = Identifier()
    lat = Degrees()
    lon = Degrees()
    at = Moment(required=False, help_text="When the user was there; by default, now.")
    kind = choice(*LocationKind.values, required=False)


class LocationBatchSerializer(Strict):
    locations = batch_of(LocationSerializer)
