"""Calls that take turns on one thread, so that they can share its queries and its commit.

Each call is ordinary blocking code in a greenlet of its own. It is suspended only in `together` and
`let_others_finish`, and never inside a transaction. Outside a group, neither waits.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError, connection
from greenlet import getcurrent, greenlet
from psycopg2.errors import LockNotAvailable

Item = TypeVar("Item")
Result = TypeVar("Result")

# For as long as others wait for a transaction, it waits only this long for a lock.
LIMIT_LOCK_WAITS = "SET LOCAL lock_timeout = '10ms'"


class _Call(greenlet):  # type: ignore[misc]
    pass


def run(calls: Sequence[Callable[[], None]]) -> Iterator[list[int]]:
    """Run the calls, which must not raise. Yields the positions of those that have ended, before
    anything that may take long."""
    if len(calls) == 1:
        calls[0]()
        yield [0]
        return
    positions = {_Call(call): position for position, call in enumerate(calls)}
    ready: dict[_Call, Callable[[], Any]] = {call: call.switch for call in positions}
    last: list[_Call] = []
    while ready:
        ended, items = [], defaultdict[Any, dict[_Call, Any]](dict)
        for call, resume in ready.items():
            wanted = resume()
            if call.dead:
                ended.append(positions[call])
            elif wanted:
                function, item = wanted
                items[function][call] = item
            else:
                last.append(call)
        if ended:
            yield ended
        ready = {}
        for function, by_call in items.items():
            ready |= _apply(function, by_call)
        if last and not ready:
            call = last.pop(0)
            ready[call] = call.switch


def together(function: Callable[[list[Item]], Sequence[Result]], item: Item) -> Result:
    """`function([item])[0]`, in one call of the function for all of the group that get here."""
    if group := _group():
        result: Result = group.switch(function, item)
        return result
    return function([item])[0]


def let_others_finish() -> None:
    """Call this before something that may wait for long."""
    if group := _group():
        group.switch()


def commit_together(write: Callable[[list[Item], str], Sequence[Result]], item: Item) -> Result:
    """Like `together`, for a function that runs one transaction and can safely be repeated.

    It must begin the transaction with its second argument, if that is not empty. An item that
    fails, or has to wait for a lock, is written alone and holds up no other.
    """
    if not _group():
        return write([item], "")[0]
    try:
        result: Result = together(_limiting_lock_waits(write), item)
        return result
    except Exception as error:
        if _is_disconnected(error):
            raise
    try:
        return write([item], LIMIT_LOCK_WAITS)[0]
    except OperationalError as error:
        if not isinstance(error.__cause__, LockNotAvailable):
            raise
    let_others_finish()
    return write([item], "")[0]


@cache  # so that calls with the same `write` name the same function
def _limiting_lock_waits(
    write: Callable[[list[Item], str], Sequence[Result]],
) -> Callable[[list[Item]], Sequence[Result]]:
    return lambda items: write(items, LIMIT_LOCK_WAITS)


def _group() -> greenlet | None:
    call = getcurrent()
    return call.parent if isinstance(call, _Call) and not connection.in_atomic_block else None


def _apply(
    function: Callable[[list[Any]], Sequence[Any]], items: dict[_Call, Any]
) -> dict[_Call, Callable[[], Any]]:
    """How to resume each call: with its result, or with the error."""
    try:
        results = dict(zip(items, function(list(items.values())), strict=True))
    except Exception as error:
        return {call: partial(call.throw, error) for call in items}
    return {call: partial(call.switch, result) for call, result in results.items()}


def _is_disconnected(error: Exception) -> bool:
    """PostgreSQL did not answer, so each item on its own would wait for it again."""
    has_answer = getattr(error.__cause__, "pgcode", None)
    return isinstance(error, OperationalError | InterfaceError) and not has_answer
