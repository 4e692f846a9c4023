from uuid import UUID

from django.core.signing import BadSignature
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.serializers.fields import Strict, Text, choice
from notifyhub.api.views.base import View
from notifyhub.delivery.receipts.store import store_receipts
from notifyhub.delivery.send.links import read_push_receipt
from notifyhub.providers.receipts import Receipt, Report
from preferences.models import Channel

REPORTS = {"displayed": Report.DELIVERED, "opened": Report.OPENED}


class PushReceiptSerializer(Strict):
    receipt = Text(help_text="As it came in the push's custom data.")
    event = choice(*REPORTS)

    def validate_receipt(self, receipt: str) -> UUID:
        try:
            return read_push_receipt(receipt)
        except BadSignature:
            raise ValidationError("This is not a receipt that NotifyHub signed.") from None


class PushReceipts(View):
    authentication_classes = ()  # the signed receipt is the credential

    @extend_schema(request=PushReceiptSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        """Confirm from the app that a push was shown or opened, which no vendor reports."""
        given = self.read(PushReceiptSerializer)
        event = given["event"]
        receipt = Receipt(
            report=REPORTS[event], key=event, code=event, delivery_id=given["receipt"]
        )
        store_receipts(None, [receipt], Channel.PUSH)
        return Response(status=204)
