from functools import partial
from uuid import uuid4

from notifyhub.inbox import presence
from notifyhub.inbox.models import Gateway
from tests.support.races import at_once


def test_several_threads_can_make_a_gateways_first_report(transactional_db):
    for _ in range(10):
        at_once(*[partial(presence.report, uuid4())] * 4)
    assert Gateway.objects.count() == 10


def test_each_report_renews_the_gateway(transactional_db):
    presence.report(id := uuid4())
    first = Gateway.objects.get().seen_at
    presence.report(id)
    assert Gateway.objects.get().seen_at > first
