from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from notifyhub.console.admin.ops.plots import quantile
from notifyhub.console.models import AuditEntry
from notifyhub.delivery.models import Delivery, Pause
from notifyhub.monitoring import rollups
from notifyhub.monitoring.models import Alert
from notifyhub.monitoring.rollups import Name, Series
from notifyhub.providers.models import ProviderState
from tests.console.conftest import words
from tests.monitoring.conftest import sum_up_all

PAUSES = "/admin/delivery/pause/"


def test_the_home_page_shows_trouble_even_while_nothing_sums_up(hub, member):
    ops, earlier = member("Ops"), timezone.now() - timedelta(minutes=5)
    hub.post("order", hub.user(), "sms")
    Delivery.objects.update(due_at=earlier)
    ProviderState.objects.create(name="twilio", opened_at=earlier, last_error="503")
    Alert.objects.create(kind="beat_silent", detail="Check.", started_at=earlier, seen_at=earlier)

    shown = ops.text("/admin/", span="nonsense")

    for expected in ("sms.high 1 5 min", "twilio Open", "Beat is silent.", "The plots are behind"):
        assert expected in shown
    sum_up_all()
    assert "The plots are behind" not in ops.text("/admin/")


def test_each_period_has_what_happened_in_it(hub, member):
    ops, now = member("Ops"), timezone.now()
    rollups.add(
        [
            (now, Series(Name.ATTEMPTS, "sendgrid", "accepted"), 99),
            (now, Series(Name.ATTEMPTS, "sendgrid", "dead_address"), 1),
            (now, Series(Name.RECEIPTS, "sendgrid", "bounced"), 3),
            (now - timedelta(hours=3), Series(Name.ATTEMPTS, "sendgrid", "accepted"), 100),
            (now - timedelta(days=3), Series(Name.ATTEMPTS, "sendgrid", "accepted"), 200),
            (now - timedelta(days=8), Series(Name.ATTEMPTS, "sendgrid", "accepted"), 400),
        ]
    )

    for span, rate in (("1h", 4), ("24h", 2), ("7d", 1)):
        assert f" {rate}.0% hard bounces" in ops.text("/admin/", span=span)


@pytest.mark.parametrize(("share", "seconds"), [(0.4, 0.0375), (0.85, 0.75), (0.99, 3600)])
def test_a_quantile_is_placed_within_its_bucket(share, seconds):
    counts = {1: 80, 5: 10, len(rollups.BUCKETS): 10}
    sums = Counter({Series(Name.LATENCY, "high", str(n)): count for n, count in counts.items()})

    assert quantile(sums, "high", share) == seconds
    assert quantile(sums, "bulk", share) is None


def test_a_pause_keeps_a_mistaken_form_and_two_people_may_resume_it(hub, member):
    ops, form = member("Ops"), {"confirmed": "yes", "note": "Bad deploy"}

    mistaken = ops.post(f"{PAUSES}add/", form | {"what": "type:nonsense"})
    assert "Select a valid choice" in words(mistaken)
    assert 'value="Bad deploy"' in mistaken.text
    ops.post(f"{PAUSES}add/", form | {"what": "producer:shop"})
    assert hub.send("alert", hub.user(), "sms")["reason"] == "paused"

    resume = f"{PAUSES}{Pause.objects.get().pk}/resume/"
    ops.post(resume, form)
    assert "resumed already" in words(ops.post(resume, form, follow=True))
    assert list(AuditEntry.objects.order_by("id").values_list("action", "detail")) == [
        ("paused producer", "shop: Bad deploy"),
        ("resumed producer", "shop"),
    ]


def test_the_audit_log_is_searched_and_nobody_changes_it(db, staff):
    log = "/admin/console/auditentry/"
    ours = AuditEntry.objects.create(actor="sam", action="erased user", object_id="7")
    AuditEntry.objects.create(actor="kim", action="paused type", detail="offer")

    assert staff.listed(log, q="erased") == staff.listed(log, actor="sam") == [str(ours.pk)]
    staff.act(log, "delete_selected", ours.pk, post="yes")
    for page in ("change", "delete"):
        assert staff.post(f"{log}{ours.pk}/{page}/", {"post": "yes"}).status_code == 403
    assert AuditEntry.objects.count() == 2
