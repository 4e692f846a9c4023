"""Makes or drops partitions with the product's own code, in a process with the stack's settings.

Its arguments are `create` or `drop`, and the seconds to spread the work over.
"""

import sys
import time
from datetime import UTC, datetime, timedelta

import django
from django.db import connection, transaction

from chaos.rig import wait_for
from notifyhub.delivery.log import partitions
from notifyhub.delivery.log.moves import moving
from notifyhub.delivery.log.partitions import MESSAGES, Span

DAYS = 4
AHEAD, AGO = 40, 60  # days; the product itself neither makes nor drops these
ROWS = 5000
# Nobody asked for these, so the audit fails if a drop leaves any.
FILL = """
    INSERT INTO log_delivery (
        ended_at, due_at, updated_at, id, notification_id, lease, attempts, lane, cancelled, urgent,
        has_content, implies_event, channel, region, status, reason, address, provider, locale
    )
    SELECT %(at)s, %(at)s, %(at)s, gen_random_uuid(), gen_random_uuid(), 1, 1, 1, false, false,
        false, false, 'push', '', 'sent', '', n, 'apns', 'en'
    FROM generate_series(1, %(rows)s) AS n
"""


def create(number: int) -> None:
    partitions.create(MESSAGES, [_day(AHEAD + number)])


def drop(number: int) -> None:
    day = _day(-AGO - number)
    partitions.create(MESSAGES, [day])
    with transaction.atomic(), moving(), connection.cursor() as cursor:
        cursor.execute(FILL, {"at": day.start, "rows": ROWS})
    wait_for("a turn to drop", lambda: partitions.drop(MESSAGES, day))


def _day(from_now: int) -> Span:
    return Span.around(datetime.now(UTC) + timedelta(days=from_now), 1)


if __name__ == "__main__":
    django.setup()
    change, slowest = {"create": create, "drop": drop}[sys.argv[1]], 0.0
    for number in range(DAYS):
        began = time.monotonic()
        change(number)
        slowest = max(slowest, time.monotonic() - began)
        time.sleep(float(sys.argv[2]) / DAYS)
    print(f"{DAYS} days, each within {slowest:.2f} s")
