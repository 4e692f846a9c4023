"""The user's own inbox, in the tenant and for the app that their token names."""

from uuid import UUID

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.authentication import UserSession, UserTokenBearer
from notifyhub.api.serializers import inbox as shapes
from notifyhub.api.views.base import View
from notifyhub.delivery.send import in_app
from notifyhub.inbox import reading
from notifyhub.inbox.writing import Mark


class InboxView(View):
    authentication_classes = (UserTokenBearer,)

    @property
    def reader(self) -> reading.Reader:
        who = self.request.auth
        assert isinstance(who, UserSession)
        return reading.Reader(who.recipient.pk, who.inbox_id, who.app)

    def summary(self) -> reading.Summary:
        return reading.summaries([self.reader], timezone.now())[0]


class Inbox(InboxView):
    @extend_schema(parameters=[shapes.InboxQuerySerializer], responses=shapes.InboxSerializer)
    def get(self, request: Request) -> Response:
        """The user's messages, newest first. A socket opened with `after=seq` misses nothing."""
        wanted = self.query(shapes.InboxQuerySerializer)
        summary = self.summary()  # first, so that whatever the page lacks has a later number
        messages = reading.visible(self.reader, timezone.now())
        messages = messages.filter(archived_at__isnull=not wanted["archived"])
        if wanted["unread"] is not None:
            messages = messages.filter(read_at__isnull=wanted["unread"])
        response = self.page(messages, shapes.InboxMessageSerializer, ordering="-seq")
        response.data |= {"unread_count": summary.unread_count, "seq": summary.seq}
        return response


class InboxRead(InboxView):
    @extend_schema(
        operation_id="me_inbox_read_all", request=None, responses=shapes.UnreadCountSerializer
    )
    def post(self, request: Request) -> Response:
        """Mark every message as read."""
        in_app.mark(self.reader, Mark.READ)
        return Response({"unread_count": self.summary().unread_count})


class InboxMark(InboxView):
    mark = Mark.READ

    @extend_schema(request=None, responses=shapes.MarkedMessageSerializer)
    def post(self, request: Request, id: UUID) -> Response:
        """Mark a message. This also confirms its delivery."""
        message = reading.visible(self.reader, timezone.now()).get(id=id)
        in_app.mark(self.reader, self.mark, id)
        message.refresh_from_db()
        return Response(message.shown() | {"unread_count": self.summary().unread_count})
