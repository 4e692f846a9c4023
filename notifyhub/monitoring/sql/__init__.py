"""The statements that count deliveries and events for the metrics."""

from notifyhub.database.statements import Statements
from notifyhub.warehouse.sql import PLANNER_SETTINGS

_statements = Statements(__name__, PLANNER_SETTINGS)
statement = _statements.text
run = _statements.run
run_text = _statements.run_text
