"""A producer that knows only the starter catalog and a running web process."""

import httpx

DATA = {"order_id": "8812", "tracking_url": "https://example.com/t/8812"}


def producer(url, key):
    headers = {"Authorization": f"Bearer {key}"}
    return httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=30, trust_env=False)


def ship(api, user_id, **fields):
    body = {"type": "order_shipped", "user_id": user_id, "idempotency_key": user_id, "data": DATA}
    body |= {"user": {"email": f"{user_id}@example.com"}, "channels": ["email"]}
    response = api.post("/notifications", json=body | fields)
    assert response.status_code == 202, response.text
    return response.json()["id"]


def statuses(api, id):
    return {delivery["status"] for delivery in api.get(f"/notifications/{id}").json()["deliveries"]}
