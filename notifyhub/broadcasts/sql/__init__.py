"""The statements that expand and cancel a broadcast. They are planned by index only."""

from notifyhub.database.planning import BY_INDEX
from notifyhub.database.statements import Statements, array, rows

__all__ = ["array", "rows", "run"]

run = Statements(__name__, BY_INDEX).run
