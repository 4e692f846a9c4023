"""What views share: who is calling, reading input, and answering lists and batches."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError as DjangoValidationError
from django.db.models import QuerySet
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.response import Response
from rest_framework.views import APIView

from notifyhub.api import idempotency
from notifyhub.api.authentication import ApiKeyBearer
from notifyhub.api.problems import Problem
from notifyhub.api.serializers.fields import Strict
from notifyhub.producers.models import ApiKey, Producer
from preferences.consent import Origin

T = TypeVar("T")


class Pages(CursorPagination):
    ordering = "-id"
    page_size = 50
    page_size_query_param = "limit"
    max_page_size = 1000

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        properties = {"results": schema, "next": {"type": "string", "nullable": True}}
        return {"type": "object", "properties": properties, "required": ["results", "next"]}


class View(APIView):
    scopes: Sequence[str] = ()  # an API key needs one of them
    reading_scopes: Sequence[str] = ()  # for GET, one of these will also do
    body: Any = None  # set by `read`; some routes ignore their body

    def read(self, serializer: type[Strict]) -> Any:
        self.body = self.request.data
        return serializer.shared().run_validation(self.body)

    def query(self, serializer: type[Strict]) -> Any:
        given = self.request.query_params.dict()
        paging = (Pages.cursor_query_param, Pages.page_size_query_param)
        return serializer().run_validation({k: v for k, v in given.items() if k not in paging})

    def own_url(self) -> str:
        return f"{settings.PUBLIC_URL}{self.request.get_full_path()}"

    def page(
        self,
        rows: QuerySet[Any],
        serializer: type[Strict],
        ordering: str = "-id",
        complete: Callable[[Any], Any] = list,
    ) -> Response:
        pages = Pages()
        pages.ordering = ordering
        try:
            page = pages.paginate_queryset(rows, self.request)
        except (NotFound, ValueError, DjangoValidationError):
            raise _bad_cursor() from None
        pages.base_url = self.own_url()
        results = serializer(complete(page), many=True).data
        return Response({"results": results, "next": pages.get_next_link()})

    def page_by_ids(
        self,
        newest: Callable[[int, UUID | None], list[UUID]],
        load: Callable[[list[UUID]], Sequence[Any]],
        serializer: type[Strict],
    ) -> Response:
        """As `page`, for a list that no one query gives. `newest` finds so many ids below one."""
        pages = Pages()
        size = pages.get_page_size(self.request) or Pages.page_size
        try:
            cursor = pages.decode_cursor(self.request)
            before = UUID(str(cursor.position)) if cursor and cursor.position else None
        except (NotFound, ValueError):
            raise _bad_cursor() from None
        ids, link = newest(size + 1, before), None
        if len(ids) > size:
            pages.base_url = self.own_url()
            last: Any = str(ids[size - 1])
            link = pages.encode_cursor(Cursor(offset=0, reverse=False, position=last))
        return Response({"results": serializer(load(ids[:size]), many=True).data, "next": link})


class ProducerView(View):
    authentication_classes = (ApiKeyBearer,)

    @property
    def key(self) -> ApiKey:
        assert isinstance(self.request.auth, ApiKey)
        return self.request.auth

    @property
    def producer(self) -> Producer:
        return self.key.producer

    @property
    def origin(self) -> Origin:
        return Origin(f"producer:{self.producer.name}", "api")

    def once(self, act: Callable[[], Response]) -> Response:
        """Honours `Idempotency-Key`. Check the key's rights first: a repeat does not call `act`."""
        return idempotency.once(self.request, self.producer, self.body, act)


def batch_response(
    items: Sequence[Any],
    serializer: Strict,
    store: Callable[[list[T]], Iterable[dict[str, Any] | Problem]],
) -> Response:
    """Stores the valid items together, and answers for each item in its place."""
    valid, problems = [], {}
    for position, item in enumerate(items):
        try:
            valid.append(serializer.run_validation(item))
        except ValidationError as error:
            problems[position] = Problem.invalid(error)
    stored = iter(store(valid))
    results = [problems.get(position) or next(stored) for position in range(len(items))]
    later = [r for r in results if isinstance(r, Problem) and r.status == 429]
    if later and len(later) == len(results):  # so that a client's ordinary back-off applies
        raise later[0]
    headers = later[0].headers if later else None
    return Response({"results": [_entry(result) for result in results]}, headers=headers)


def _bad_cursor() -> Problem:
    return Problem(400, "invalid", errors={"cursor": "Follow `next` unchanged."})


def _entry(result: dict[str, Any] | Problem) -> dict[str, Any]:
    if isinstance(result, Problem):
        return {"status": result.status, "error": result.body()}
    return result
