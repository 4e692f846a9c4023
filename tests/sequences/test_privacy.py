"""Export, erasure and retention of events and runs."""

import math
from datetime import timedelta

from django.utils import timezone

from notifyhub.core.ids import first_id_at
from notifyhub.delivery.log import partitions
from notifyhub.privacy import retention
from notifyhub.sequences.erasure import forget_tenant
from notifyhub.sequences.models import EVENTS, ProductEvent, SequenceRun
from notifyhub.warehouse import totals
from preferences.models import Recipient


def stored():
    events = ProductEvent.objects.with_data().order_by("id")
    return [(event.name, event.data and event.data["cart"]) for event in events]


def apply_retention(shop, days):
    shop.clock.shift(timedelta(days=days))
    totals.catch_up(math.inf)
    retention.apply(timezone.now())


def test_the_export_has_their_events_and_runs(shop):
    shop.leave(1), shop.buy(2), shop.leave(3, shop.hub.user())
    export = shop.hub.api("GET", f"/users/{shop.user['id']}/export").json()

    assert [(e["name"], e["data"]["cart"], e["sent_by"]) for e in export["events"]] == [
        ("cart_left", 1, "shop"),
        ("bought", 2, "shop"),
    ]
    assert [(run["key"], run["status"]) for run in export["sequence_runs"]] == [("1", "waiting")]


def test_erasure_ends_their_runs_and_a_late_repeat_starts_nothing(shop):
    other = shop.hub.user()
    shop.leave(1, idempotency_key="k"), shop.leave(2, other)
    shop.hub.api("DELETE", f"/users/{shop.user['id']}")
    shop.hub.user(shop.user["id"])

    assert shop.post("cart_left", 1, idempotency_key="k").status_code == 422
    shop.after("1h")
    assert [notification["user_id"] for notification in shop.notifications()] == [other["id"]]
    assert (stored(), SequenceRun.objects.count()) == ([("cart_left", None), ("cart_left", 2)], 1)
    assert shop.counts()["counts"].items() >= {"started": 2, "waiting": 1, "stopped": 1}.items()


def test_a_run_that_an_erasure_has_yet_to_reach_sends_nothing(shop):
    shop.leave()
    Recipient.objects.update(external_id=None, erased_id=SequenceRun.objects.get().id)
    shop.after("1h")

    assert (shop.made(), SequenceRun.objects.get().status) == ([], "stopped")


def test_a_deleted_tenants_runs_stop(shop):
    shop.hub.tenant("acme")
    shop.leave(tenant="acme"), shop.leave()

    assert forget_tenant("acme", math.inf)
    assert shop.statuses() == ["stopped", "waiting"]


def test_data_goes_with_content_and_the_rest_with_the_log_but_a_live_run_keeps_its_own(shop):
    shop.sequence({"wait": "200d"}, {"send": "first"})
    shop.leave(1), shop.leave(2), shop.buy(2)

    apply_retention(shop, 29)
    assert stored() == [("cart_left", 1), ("cart_left", 2), ("bought", 2)]
    apply_retention(shop, 3)
    assert stored() == [("cart_left", None), ("cart_left", None), ("bought", None)]
    assert len(shop.runs()) == 2
    apply_retention(shop, 60)
    assert (stored(), shop.statuses()) == ([], ["waiting"])
    assert partitions.spans(EVENTS)[0].start > timezone.now() - timedelta(days=90)

    shop.after("110d")
    assert [message.body for message in shop.hub.sandbox.messages()] == ["hi"]


def test_events_in_a_partition_that_is_too_wide_go_one_by_one(shop, monkeypatch):
    span = partitions.Span.around(timezone.now(), partitions.WIDE)
    partitions.create(EVENTS, [span])
    shop.clock.move_to(span.start)
    first = shop.event("old", idempotency_key="k")
    shop.clock.shift(timedelta(days=9))
    assert shop.event("old", idempotency_key="k") == first  # its partition still has the key
    shop.event("new")
    for name, at in (("old", span.start), ("new", timezone.now())):  # ids ignore the test's clock
        ProductEvent.objects.filter(name=name).update(id=first_id_at(at))

    monkeypatch.setenv("NOTIFYHUB_KEEP_LOG", "7d")
    apply_retention(shop, 1)

    assert [name for name, _ in stored()] == ["new"]
