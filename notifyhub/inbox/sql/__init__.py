"""The statements that serve many inboxes at once."""

from notifyhub.database.statements import Statements

_statements = Statements(__name__)
statement = _statements.text
run = _statements.run
