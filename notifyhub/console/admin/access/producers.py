"""The services that post events. Making a key makes its producer."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from notifyhub.console.admin.base import ReadOnlyAdmin
from notifyhub.producers.models import Producer


@admin.register(Producer)
class ProducerAdmin(ReadOnlyAdmin):
    list_display = fields = ["name", "working_keys", "created_at"]
    ordering = ["name"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Producer]:
        return Producer.objects.prefetch_related("keys")

    def working_keys(self, producer: Producer) -> str:
        keys = reverse("admin:producers_apikey_changelist")
        count = sum(key.works for key in producer.keys.all())
        return format_html('<a class="link" href="{}?producer={}">{}</a>', keys, producer.pk, count)
