"""Lists and their members. The middleware leaves these routes' parameters percent-encoded."""

from collections.abc import Callable
from urllib.parse import unquote

from django.conf import settings
from django.db.models import F
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from notifyhub.api.idempotency import IDEMPOTENCY_KEY
from notifyhub.api.problems import Problem
from notifyhub.api.serializers import lists as shapes
from notifyhub.api.serializers.fields import Strict, Text
from notifyhub.api.views.base import Pages, ProducerView
from notifyhub.campaigns import lists
from notifyhub.campaigns.list_deletion import delete_list
from notifyhub.campaigns.models import RecipientList
from notifyhub.producers.models import KeyScope
from preferences.models import Recipient

NO_LIST = "There is no such list."


class Lists(ProducerView):
    scopes = (KeyScope.USERS,)
    reading_scopes = (KeyScope.READ,)
    pagination_class = Pages

    @extend_schema(
        parameters=[shapes.ListQuerySerializer], responses=shapes.ListSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        """All lists, or one user's, newest first."""
        if (user_id := self.query(shapes.ListQuerySerializer).get("user_id")) is None:
            return self.page(RecipientList.objects.all(), shapes.ListSerializer)
        users = Recipient.objects.filter(external_id=user_id).values_list("pk", flat=True)
        theirs = lists.memberships().filter(recipient__in=list(users))
        rows = theirs.values("list_id", name=F("list__name"), created_at=F("list__created_at"))
        return self.page(rows, shapes.ListSerializer, "-list_id")


class OfList(ProducerView):
    scopes = (KeyScope.USERS,)
    reading_scopes = (KeyScope.READ,)

    @property
    def list_name(self) -> str:
        return self.in_path("name", lists.list_name)

    def in_path(self, parameter: str, check: Callable[[str], str] = str) -> str:
        try:
            text = unquote(self.kwargs[parameter], errors="strict")
            return str(Text(check).run_validation(text))
        except UnicodeError:
            raise ValidationError({parameter: "Percent-encode it as UTF-8."}) from None
        except ValidationError as error:
            raise ValidationError({parameter: error.detail}) from None

    def own_url(self) -> str:
        path = self.request.path_info.replace(".", "%2E")  # or a client would drop the name `..`
        return f"{settings.PUBLIC_URL}{path}?{self.request.GET.urlencode()}"


class List(OfList):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Delete a list. It is refused while an unfinished campaign's audience names it."""
        delete_named(self.list_name)
        return Response(status=204)


class Members(OfList):
    pagination_class = Pages

    @extend_schema(responses=shapes.MemberSerializer(many=True))
    def get(self, request: Request, name: str) -> Response:
        """A list's members, with the newest user first."""
        self.query(Strict)
        members = _named(self.list_name).members
        rows = members.values("recipient_id", user_id=F("recipient__external_id"))
        return self.page(rows, shapes.MemberSerializer, "-recipient_id")

    @extend_schema(
        request=shapes.NewMembersSerializer,
        responses=shapes.MembersAddedSerializer,
        parameters=[IDEMPOTENCY_KEY],
    )
    def post(self, request: Request, name: str) -> Response:
        """Add up to 1,000 users, and make the list if need be. An unknown user adds nobody."""
        name, user_ids = self.list_name, self.read(shapes.NewMembersSerializer)["user_ids"]
        return self.once(lambda: Response({"name": name, "added": add_members(name, user_ids)}))


class Member(OfList):
    @extend_schema(responses={204: None}, operation_id="lists_members_destroy")
    def delete(self, request: Request, name: str, user_id: str) -> Response:
        """Remove a member. The list stays, even if it is then empty."""
        remove_member(self.list_name, self.in_path("user_id"))
        return Response(status=204)


def add_members(name: str, user_ids: list[str]) -> int:
    ids = dict(Recipient.objects.filter(external_id__in=user_ids).values_list("external_id", "id"))
    unknown = [place for place, user_id in enumerate(user_ids) if user_id not in ids]
    if unknown:
        errors = {f"user_ids.{place}": "No such user." for place in unknown}
        raise Problem(400, "unknown_user", errors=errors)
    return lists.add_to_list(name, ids.values())


def remove_member(name: str, user_id: str) -> None:
    found, user = _named(name), Recipient.objects.filter(external_id=user_id).first()
    if not (user and lists.remove_from_list(found, user)):
        raise NotFound("The list has no such member.")


def delete_named(name: str) -> None:
    try:
        delete_list(name)
    except RecipientList.DoesNotExist:
        raise NotFound(NO_LIST) from None


def _named(name: str) -> RecipientList:
    if found := RecipientList.objects.filter(name=name).first():
        return found
    raise NotFound(NO_LIST)
