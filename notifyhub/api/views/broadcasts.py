from collections.abc import Collection
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.access import READING_ALL, type_problem, within_reach
from notifyhub.api.problems import Problem
from notifyhub.api.serializers.broadcasts import BroadcastSerializer, BroadcastSubmissionSerializer
from notifyhub.api.views.base import ProducerView
from notifyhub.api.views.notifications import keyed
from notifyhub.broadcasts.accept import accept
from notifyhub.broadcasts.cancelling import cancel
from notifyhub.broadcasts.progress import progress_of
from notifyhub.delivery.intake import overload
from notifyhub.delivery.intake.submissions import Refused
from notifyhub.delivery.models import Broadcast, Run
from notifyhub.producers.models import ApiKey, KeyScope


class Broadcasts(ProducerView):
    scopes = (KeyScope.SEND,)

    @extend_schema(
        parameters=[OpenApiParameter("Idempotency-Key", str, OpenApiParameter.HEADER)],
        request=BroadcastSubmissionSerializer,
        responses={202: BroadcastSerializer},
    )
    def post(self, request: Request) -> Response:
        """Send one event to many. A repeat gets the same `id` and `Idempotent-Replayed: true`."""
        submission = BroadcastSubmissionSerializer.shared().run_validation(keyed(request))
        if problem := type_problem(self.key, submission.message.type):
            raise problem
        result = accept(self.producer, submission, urgent_only=overload.refuses(self.producer.pk))
        if isinstance(result, Refused):
            raise Problem.refused(result)
        headers = {"Idempotent-Replayed": "true"} if result.replayed else None
        return Response(_shown(result.broadcast), 202, headers=headers)


class BroadcastDetail(ProducerView):
    scopes = (KeyScope.SEND, KeyScope.READ, KeyScope.OPERATE)

    @extend_schema(responses=BroadcastSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """A broadcast, with live counts."""
        return Response(_shown(_within_reach(self.key, id)))


class BroadcastCancel(ProducerView):
    scopes = (KeyScope.SEND, KeyScope.OPERATE)

    @extend_schema(request=None, responses=BroadcastSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Stop whatever of this broadcast has not left, and withdraw it from inboxes."""
        _within_reach(self.key, id, [KeyScope.OPERATE])
        return Response(_shown(cancel(id, self.origin.actor)))


def _within_reach(key: ApiKey, id: UUID, wider: Collection[str] = READING_ALL) -> Broadcast:
    runs = Run.objects.select_related("broadcast", "actor").defer("data")
    broadcast = runs.get(within_reach(key, wider), broadcast=id).broadcast
    assert broadcast
    return broadcast


def _shown(broadcast: Broadcast) -> dict[str, object]:
    return BroadcastSerializer.shared().to_representation(*progress_of([broadcast]))
