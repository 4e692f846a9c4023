"""The statements that find and remove messages. `{store}` stands for `queue` or `legacy`."""

from notifyhub.database.planning import BY_INDEX
from notifyhub.database.statements import Statements, array, rows

__all__ = ["array", "rows", "run", "run_text", "statement"]

_statements = Statements(__name__, BY_INDEX)
statement = _statements.text
run = _statements.run
run_text = _statements.run_text
