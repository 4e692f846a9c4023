"""Changes to lists and tenants. A message has the route's body, path parameters and key.

A message that is read again must end as it did the first time, or it would undo later changes.
"""

from datetime import timedelta
from typing import Any

from django.db import transaction

from notifyhub.api.problems import Problem
from notifyhub.api.serializers.fields import Identifier, Strict, Text
from notifyhub.api.serializers.lists import NewMembersSerializer
from notifyhub.api.serializers.tenants import TenantSerializer
from notifyhub.api.views import lists, tenants
from notifyhub.campaigns.lists import list_name
from notifyhub.core.idempotency.operations import KeyReused, Operation
from notifyhub.kafka.refusals import tried
from notifyhub.privacy.tenants import delete_tenant
from preferences.tenants import check_tenant_id

KEYS_LAST = timedelta(days=7)  # as long as a topic keeps its messages by default


class Change(Strict):
    target: str  # the field that names the list or the tenant

    idempotency_key = Identifier()

    def make(self, target: str, change: Any) -> None:
        raise NotImplementedError

    def take(self, scope: list[object], body: dict[str, Any], place: str) -> Problem | None:
        """A message that is refused stays refused at its place, but may be published again."""
        if isinstance(change := tried(self.run_validation, body), Problem):
            return change
        here = Operation(["kafka refusal", *scope, place, body], KEYS_LAST)
        with transaction.atomic():
            if not here.begin() and (refusal := here.answer()):
                return Problem(**refusal)
            problem = tried(self._make_once, scope, body, change)
            if not isinstance(problem, Problem):
                here.abandon()
                return None
            here.finish({name: getattr(problem, name) for name in ("status", "code", "detail")})
            return problem

    @transaction.atomic
    def _make_once(self, scope: list[object], body: dict[str, Any], change: Any) -> None:
        target, key = change.pop(self.target), change.pop("idempotency_key")
        operation = Operation(["kafka", *scope, target, key], KEYS_LAST, body)
        if operation.begin():
            self.make(target, change)
            operation.finish({})
            return
        try:
            operation.answer()
        except KeyReused:
            errors = {"idempotency_key": "This key was used with another body."}
            raise Problem(422, "idempotency_key_reused", errors=errors) from None


class _OfList(Change):
    target = "list"

    list = Text(list_name)


class AddMembers(_OfList, NewMembersSerializer):
    def make(self, target: str, change: Any) -> None:
        lists.add_members(target, change["user_ids"])


class RemoveMember(_OfList):
    user_id = Identifier()

    def make(self, target: str, change: Any) -> None:
        lists.remove_member(target, change["user_id"])


class DeleteList(_OfList):
    def make(self, target: str, change: Any) -> None:
        lists.delete_named(target)


class _OfTenant(Change):
    target = "tenant"

    tenant = Identifier(check_tenant_id)


class PutTenant(_OfTenant, TenantSerializer):
    def make(self, target: str, change: Any) -> None:
        tenants.save(target, change)


class DeleteTenant(_OfTenant):
    def make(self, target: str, change: Any) -> None:
        delete_tenant(tenants.named(target))
