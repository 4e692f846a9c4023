"""The statements that number, read and trim the journal."""

from notifyhub.database.planning import BY_INDEX
from notifyhub.database.statements import Statements

# JIT compilation would take longer than the query, and parallel workers the senders' cores.
PLANNER_SETTINGS = BY_INDEX + "SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0;"

_statements = Statements(__name__, PLANNER_SETTINGS)
statement = _statements.text
run = _statements.run
run_text = _statements.run_text

# Parts of the readers' statements. Each takes `Stretch.parameters`.
SUMS = statement("sums")
UNSUMMED_EVENTS = statement("events").format(entries="sums IS NULL")
ALL_EVENTS = statement("events").format(entries="true")
SUBJECTS = statement("subjects")
