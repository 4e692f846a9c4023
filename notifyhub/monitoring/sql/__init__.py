"""The statements that count deliveries and events for the metrics."""

from notifyhub.database.planning import BY_INDEX
from notifyhub.database.statements import Statements

# JIT compilation would take longer than the query, and parallel workers the senders' cores.
NO_JIT_OR_WORKERS = "SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0;"

_statements = Statements(__name__, BY_INDEX + NO_JIT_OR_WORKERS)
statement = _statements.text
run = _statements.run
run_text = _statements.run_text
