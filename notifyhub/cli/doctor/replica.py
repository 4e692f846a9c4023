"""Checks of the read replica. They only warn, since the primary answers in its place."""

from collections.abc import Iterator

import psycopg2
from django.conf import settings

from notifyhub.cli.doctor.findings import Finding, first_line, ok, warning
from notifyhub.database.replica import connection
from notifyhub.database.replica.freshness import Behind, Unusable, catch_up


def check_replica() -> Iterator[Finding]:
    if not settings.REPLICA_DATABASE:
        return
    try:
        catch_up()
        (feedback,) = connection.current().ask("SHOW hot_standby_feedback")
    except Behind as reason:
        fix = "See that it streams and replays, or raise NOTIFYHUB_REPLICA_WAIT."
        yield warning("replica", str(reason), fix)
    except (Unusable, psycopg2.Error) as reason:
        fix = "Point DATABASE_REPLICA_URL at a running streaming replica of DATABASE_URL."
        yield warning("replica", first_line(reason), fix)
    else:
        yield ok("replica", "It answers, and keeps up with the primary.")
        if feedback == "off":
            detail = "hot_standby_feedback is off, so a long read may delay replay or be cancelled."
            yield warning("replica", detail, "Set hot_standby_feedback = on on the replica.")
