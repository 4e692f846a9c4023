from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.idempotency import IDEMPOTENCY_KEY
from notifyhub.api.serializers.fields import Moment, Strict, Text, choice
from notifyhub.api.views.base import Pages, ProducerView
from notifyhub.channels import CHANNELS, addressed_by
from notifyhub.producers.models import KeyScope
from preferences.address_kinds import CONTACT_KINDS, contact_kind
from preferences.addresses import address_hash, normalise_address
from preferences.models import Scope, Suppression
from preferences.suppressions import lift, suppress, suppression, suppressions_of

SUPPRESSIBLE = addressed_by(*CONTACT_KINDS)


class SuppressionQuerySerializer(Strict):
    channel = choice(*SUPPRESSIBLE, required=False)
    address = Text(required=False)
    reason = Text(max_length=100, required=False)
    scope = choice(*Scope.values, required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if address := attrs.get("address"):
            channel = attrs.get("channel")
            kind = CHANNELS[channel].address if channel else contact_kind(address)
            try:
                attrs["address"] = normalise_address(kind, address)
            except ValueError as error:
                raise ValidationError({"address": str(error)}) from None
        return attrs


class LiftSerializer(SuppressionQuerySerializer):
    address = Text()


class SuppressionSerializer(SuppressionQuerySerializer):
    channel = choice(*SUPPRESSIBLE)
    address = Text()
    reason = Text(max_length=100, default="manual")
    scope = choice(*Scope.values, default=Scope.ALL)
    sender = Text(read_only=True, allow_null=True, help_text="The provider that got a STOP.")
    created_at = Moment(read_only=True)


class Suppressions(ProducerView):
    scopes = (KeyScope.USERS, KeyScope.OPERATE)
    reading_scopes = (KeyScope.READ,)
    pagination_class = Pages

    @extend_schema(
        parameters=[SuppressionQuerySerializer], responses=SuppressionSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """List suppressed addresses, newest first."""
        return self.page(_matching(self.query(SuppressionQuerySerializer)), SuppressionSerializer)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=SuppressionSerializer,
        responses={201: SuppressionSerializer},
    )
    def post(self, request: Request) -> Response:
        """Stop writing to an address: everything, or only marketing."""
        entry = suppression(**self.read(SuppressionSerializer))
        return self.once(lambda: self._suppress(entry))

    def _suppress(self, entry: Suppression) -> Response:
        suppress([entry], self.origin)
        at_address = suppressions_of(entry.address)
        stored = at_address.get(channel=entry.channel, scope=entry.scope, sender="")
        return Response(SuppressionSerializer(stored).data, 201)

    @extend_schema(parameters=[LiftSerializer], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Lift an address's suppressions. The fields go in the query or in a JSON body."""
        wanted = self.read(LiftSerializer) if request.data else self.query(LiftSerializer)
        if not lift(_matching(wanted), self.origin):
            raise NotFound("This address has no such suppression.")
        return Response(status=204)


def _matching(wanted: dict[str, Any]) -> QuerySet[Suppression]:
    if "address" in wanted:
        wanted["address_hash"] = address_hash(wanted.pop("address"))
    return Suppression.objects.filter(**wanted)
