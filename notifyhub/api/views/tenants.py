"""Making, reading and deleting tenants."""

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.idempotency import IDEMPOTENCY_KEY
from notifyhub.api.problems import Problem
from notifyhub.api.serializers.tenants import TenantSerializer
from notifyhub.api.views.base import Pages, ProducerView
from notifyhub.privacy.tenants import delete_tenant
from notifyhub.producers.models import KeyScope
from preferences import models, tenants

CLEARING_WAIT = 30  # seconds


class TenantView(ProducerView):
    scopes = (KeyScope.USERS,)
    reading_scopes = (KeyScope.READ,)
    serializer_class = TenantSerializer


class Tenants(TenantView):
    pagination_class = Pages

    @extend_schema(responses=TenantSerializer(many=True))
    def get(self, request: Request) -> Response:
        """List the tenants, by id."""
        return self.page(models.Tenant.objects.all(), TenantSerializer, ordering="id")


class Tenant(TenantView):
    def get(self, request: Request, tenant_id: str) -> Response:
        """A tenant, with the defaults that it has set."""
        return Response(TenantSerializer(named(tenant_id)).data)

    @extend_schema(parameters=[IDEMPOTENCY_KEY])
    def put(self, request: Request, tenant_id: str) -> Response:
        """Create a tenant, or change the fields given."""
        tenant_id, patch = _checked(tenant_id), self.read(TenantSerializer)
        return self.once(lambda: save(tenant_id, patch))

    def delete(self, request: Request, tenant_id: str) -> Response:
        """Delete a tenant and its inboxes, and stop what is waiting. Opt-outs are kept."""
        delete_tenant(named(tenant_id))
        return Response(status=204)


def save(tenant_id: str, patch: tenants.TenantPatch) -> Response:
    try:
        return Response(TenantSerializer(tenants.save_tenant(tenant_id, patch)).data)
    except tenants.TooManyTenants:
        detail = f"The limit is {tenants.MOST_TENANTS:,} tenants."
        raise Problem(400, "too_many_tenants", detail) from None
    except tenants.StillClearing:
        detail = "A tenant with this id is still being deleted. Try again."
        raise Problem(409, "being_deleted", detail, retry_after=CLEARING_WAIT) from None


def named(tenant_id: str) -> models.Tenant:
    if tenant := tenants.find_tenant(_checked(tenant_id)):
        return tenant
    raise NotFound("There is no such tenant.")


def _checked(tenant_id: str) -> str:
    try:
        return tenants.check_tenant_id(tenant_id)
    except ValueError as error:
        raise ValidationError({"tenant_id": str(error)}) from None
