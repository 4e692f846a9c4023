"""Two tenants, and one person who hears from both."""

from notifyhub.local.demo.api import Api
from notifyhub.local.demo.sending import order
from notifyhub.local.sample import people

MEMBER = people.EVERYONE[33]
TENANTS = {
    "sample-acme": {
        "name": "Acme",
        "email_from": "Acme <hello@acme.example>",
        "attributes": {"colour": "#0b5fff"},
        "preferences": {"categories": {"orders": {"sms": False}}},
    },
    "sample-globex": {"name": "Globex"},
}


def add_tenants(api: Api) -> None:
    for tenant_id, fields in TENANTS.items():
        api.call("PUT", f"/tenants/{tenant_id}", fields)
    no_email = {"categories": {"orders": {"email": False}}}
    api.call("PATCH", f"/users/{MEMBER.id}/preferences?tenant=sample-globex", no_email)
    for number, tenant_id in enumerate(TENANTS, start=6001):
        shipped = {"type": "order_shipped", "user_id": MEMBER.id, "data": order(number)}
        keyed = {"idempotency_key": f"order-{number}:shipped", "tenant": tenant_id}
        api.call("POST", "/notifications", shipped | keyed)
