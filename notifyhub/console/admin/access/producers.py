"""The services that post events, and their API keys. `notifyhub keys create` makes both."""

from django.contrib import admin, messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from notifyhub.console.admin.base import ReadOnlyAdmin
from notifyhub.producers.keys import revoke_key
from notifyhub.producers.models import ApiKey, Producer


@admin.register(Producer)
class ProducerAdmin(ReadOnlyAdmin):
    list_before_template = "console/keys_heading.html"
    list_display = fields = ["name", "working_keys", "created_at"]
    ordering = ["name"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Producer]:
        return Producer.objects.annotate(working=Count("keys", filter=Q(keys__revoked_at=None)))

    def working_keys(self, producer: Producer) -> str:
        keys = reverse("admin:producers_apikey_changelist")
        count = vars(producer)["working"]
        return format_html('<a class="link" href="{}?producer={}">{}</a>', keys, producer.pk, count)


@admin.register(ApiKey)
class ApiKeyAdmin(ReadOnlyAdmin):
    list_before_template = "console/keys_heading.html"
    list_display = fields = ["prefix", "producer", "works", "created_at", "revoked_at"]
    list_select_related = ["producer"]
    lookups = ["producer"]
    search_fields = ["prefix", "producer__name"]
    search_help_text = "Prefix or producer"
    actions = ["revoke"]

    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return self.granted(request, "change")

    @admin.display(boolean=True)
    def works(self, key: ApiKey) -> bool:
        return key.revoked_at is None

    @admin.action(description="Revoke", permissions=["revoke"])
    def revoke(self, request: HttpRequest, chosen: QuerySet[ApiKey]) -> HttpResponse | None:
        consequence = "Requests with a revoked key are refused at once. This cannot be undone."
        if question := self.unconfirmed(request, chosen, "Revoke", consequence):
            return question
        for key in chosen.filter(revoked_at=None):
            self.log_change(request, revoke_key(key.prefix), "Revoked.")
            self.message_user(request, f"Revoked {key}, a key of {key.producer}.", messages.SUCCESS)
        return None
