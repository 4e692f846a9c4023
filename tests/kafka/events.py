import itertools

_numbers = itertools.count(1)


def event(user, **fields):
    return {
        "event_type": "order",
        "user_id": user["id"],
        "payload": {"text": "hi"},
        "idempotency_key": f"event-{next(_numbers)}",
    } | fields


def message(action, **fields):
    return {"action": action, "idempotency_key": f"message-{next(_numbers)}"} | fields


def story(type):
    """Messages that work only in this order. Ada gets `one` and Bob `all`, and Cy nothing."""
    sent = {"type": type, "tenant": "acme"}
    direct = {"user_id": "ada", "actor": "bob", "idempotency_key": "direct"}
    return [
        message("put_tenant", tenant="acme", name="Acne"),
        message("add_members", list="doc:7", user_ids=["ada", "bob", "cy"]),
        message("remove_member", list="doc:7", user_id="bob"),
        message("remove_member", list="doc:7", user_id="cy"),
        message("add_members", list="doc:7", user_ids=["bob"]),
        message("broadcast", **sent, list="doc:7", actor="ada", data={"text": "all"}),
        message("add_members", list="doc:7", user_ids=["cy"]),
        message("notification", **sent, **direct, data={"text": "one"}),
        message("event", name="bought", user_id="ada", tenant="acme"),
        message("put_tenant", tenant="acme", name="Acme"),
    ]
