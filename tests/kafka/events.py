import itertools

_numbers = itertools.count(1)


def event(user, **fields):
    return {
        "event_type": "order",
        "user_id": user["id"],
        "payload": {"text": "hi"},
        "idempotency_key": f"event-{next(_numbers)}",
    } | fields
