from collections.abc import Collection
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.access import require
from notifyhub.api.idempotency import IDEMPOTENCY_KEY
from notifyhub.api.problems import Problem
from notifyhub.api.serializers import webhooks as shapes
from notifyhub.api.views.base import Pages, ProducerView
from notifyhub.callbacks import subscriptions
from notifyhub.callbacks.models import EventType, Subscription
from notifyhub.producers.models import KeyScope

ABOUT_DELIVERIES = [type for type in EventType.values if type.startswith("delivery.")]


class WebhookView(ProducerView):
    scopes = (KeyScope.SEND, KeyScope.USERS, KeyScope.CAMPAIGNS)

    def check_events(self, events: Collection[str]) -> None:
        """Events other than deliveries' cover every user, so they need the `users` scope."""
        if not {*events} <= {*ABOUT_DELIVERIES}:
            require(self.key, KeyScope.USERS)

    def webhook(self, id: UUID) -> Subscription:
        webhook = subscriptions.webhooks_of(self.producer).get(id=id)
        self.check_events(webhook.events)
        return webhook


class Webhooks(WebhookView):
    pagination_class = Pages

    @extend_schema(responses=shapes.WebhookSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List this producer's webhooks, newest first."""
        return self.page(subscriptions.webhooks_of(self.producer), shapes.WebhookSerializer)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=shapes.WebhookSerializer,
        responses={201: shapes.WebhookWithSecretSerializer},
    )
    def post(self, request: Request) -> Response:
        """Subscribe a URL to events. Keep the `secret` of the reply: it is shown only once."""
        events = EventType.values if self.key.has_any(KeyScope.USERS) else ABOUT_DELIVERIES
        fields = {"events": events} | self.read(shapes.WebhookSerializer)
        self.check_events(fields["events"])
        return self.once(lambda: self._subscribe(fields))

    def _subscribe(self, fields: dict[str, Any]) -> Response:
        try:
            webhook = subscriptions.subscribe(self.producer, **fields)
        except subscriptions.TooManyWebhooks:
            detail = f"The limit is {subscriptions.MOST_WEBHOOKS} webhooks a producer."
            raise Problem(400, "too_many_webhooks", detail) from None
        return Response(shapes.WebhookWithSecretSerializer(webhook).data, 201)


class Webhook(WebhookView):
    @extend_schema(responses=shapes.WebhookSerializer)
    def get(self, request: Request, id: UUID) -> Response:
        """A webhook, and how its endpoint is doing."""
        return Response(shapes.WebhookSerializer(self.webhook(id)).data)

    @extend_schema(request=shapes.WebhookChangeSerializer, responses=shapes.WebhookSerializer)
    def patch(self, request: Request, id: UUID) -> Response:
        """Change the fields given. Events that wait go to the new URL."""
        webhook, fields = self.webhook(id), self.read(shapes.WebhookChangeSerializer)
        self.check_events(fields.get("events", ()))
        subscriptions.change(webhook, **fields)
        return Response(shapes.WebhookSerializer(webhook).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: UUID) -> Response:
        """Unsubscribe. Events that wait are not sent."""
        self.webhook(id).delete()
        return Response(status=204)


class WebhookSecret(WebhookView):
    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=None, responses=shapes.WebhookWithSecretSerializer
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Make a new secret. For a day, requests are signed with the old one as well."""
        webhook = self.webhook(id)
        return self.once(lambda: self._rotate(webhook))

    def _rotate(self, webhook: Subscription) -> Response:
        subscriptions.rotate_secret(webhook)
        return Response(shapes.WebhookWithSecretSerializer(webhook).data)


class WebhookTest(WebhookView):
    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=None, responses={202: shapes.WebhookEventSerializer}
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Send a `webhook.test` event, once."""
        webhook = self.webhook(id)
        return self.once(lambda: self._send(webhook))

    def _send(self, webhook: Subscription) -> Response:
        entry = subscriptions.send_test(webhook)
        return Response(shapes.WebhookEventSerializer(entry).data, 202)


class WebhookEvents(WebhookView):
    pagination_class = Pages

    @extend_schema(
        parameters=[shapes.WebhookEventQuerySerializer],
        responses=shapes.WebhookEventSerializer(many=True),
    )
    def get(self, request: Request, id: UUID) -> Response:
        """List the last week's events, newest first, with what became of each."""
        entries = self.webhook(id).entries.filter(**self.query(shapes.WebhookEventQuerySerializer))
        return self.page(entries, shapes.WebhookEventSerializer)


class WebhookReplay(WebhookView):
    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=shapes.WebhookReplaySerializer,
        responses=shapes.WebhookReplayedSerializer,
    )
    def post(self, request: Request, id: UUID) -> Response:
        """Send the matching events again, under the same ids."""
        webhook, wanted = self.webhook(id), self.read(shapes.WebhookReplaySerializer)
        return self.once(lambda: Response({"replayed": subscriptions.replay(webhook, **wanted)}))
