"""Slow reads on the streaming replica at DATABASE_REPLICA_URL. Only code that asks goes there."""

from notifyhub.database.replica.routing import is_in_use, on_primary, reading, streamed

__all__ = ["is_in_use", "on_primary", "reading", "streamed"]
