"""A sequence, and as many runs of it as a case needs."""

from datetime import datetime
from uuid import uuid4

from benchmarks import messages
from benchmarks.rig import Rig
from benchmarks.tables import copy_row, vacuum
from notifyhub.producers.models import Producer
from notifyhub.sequences.events import Report, record
from notifyhub.sequences.models import SequenceRun
from preferences.models import Recipient

NAME = "cart"
SEQUENCE = {
    "start_on": "left",
    "stop_on": ["bought"],
    "key": "{{ data.number }}",
    "goal": {"event": "bought", "within": "3d"},
    "steps": [{"wait": "1h"}, {"send": "offer"}, {"wait": "1d"}, {"send": "offer"}],
}


def apply_catalog(rig: Rig) -> None:
    rig.apply_catalog(messages.CATALOG | {"sequences": {NAME: SEQUENCE}})


def fill(count: int, wakes_at: datetime) -> None:
    """Runs at their first wait, spread over the users. One is started, and the rest copy it."""
    key = uuid4().hex
    data = messages.DATA | {"number": key}
    record(
        Producer.objects.get(), [Report(name="left", user_id="0", idempotency_key=key, data=data)]
    )
    SequenceRun.objects.filter(key=key).update(wakes_at=wakes_at)
    model = SequenceRun.objects.get(key=key)
    own = {
        "id": f"('{model.id.hex[:24]}' || lpad(to_hex(n), 8, '0'))::uuid",
        "recipient_id": f"people[1 + n * 7919::bigint % {Recipient.objects.count()}]",
        "key": f"'{key[:8]}' || n",
    }
    people = "(SELECT array_agg(id) AS people FROM preferences_recipient) AS everyone"
    copy_row(model, own, f"{people}, generate_series(1, {count - 1}) AS n")
    vacuum(SequenceRun)
