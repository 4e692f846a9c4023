import os
from datetime import timedelta

from django.apps import AppConfig


class ChaosConfig(AppConfig):
    name = "chaos"

    def ready(self) -> None:
        from notifyhub.broadcasts import expansion
        from notifyhub.delivery.queue import leases

        # So that a list of 60 has several chunks, and is partly read in the background.
        vars(expansion).update(CHUNK=25, STRETCH=50)
        # A poison message dies only after four leases, so a short run needs short leases.
        if seconds := os.environ.get("CHAOS_LEASE"):
            leases.LEASE = timedelta(seconds=float(seconds))
        if os.environ.get("CHAOS_BREAK_RECOVERY") == "True":
            leases.recover = lambda now: None
