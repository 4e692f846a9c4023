"""The statements that number, read and trim the journal."""

from notifyhub.database.statements import Statements

run = Statements(__name__).run
