"""The statements on events and runs. They are planned by index only."""

from notifyhub.database.planning import ALONE, BY_INDEX, by_index
from notifyhub.database.statements import Statements, array, rows

__all__ = ["array", "by_index", "rows", "run", "run_prepared", "run_text", "statement"]

_statements = Statements(__name__, BY_INDEX + ALONE)
statement = _statements.text
run = _statements.run
run_prepared = _statements.run_prepared
run_text = _statements.run_text
