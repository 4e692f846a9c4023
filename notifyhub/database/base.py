"""Django's backend, with a cheaper check of the connection and one error for "try again later"."""

import select
import time
from datetime import timezone
from functools import cached_property
from types import TracebackType

from django.db import OperationalError
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper
from psycopg2 import errors

# A standby, or tables that await a migration: no fault of the request, which may work later.
NOT_READY = (errors.ReadOnlySqlTransaction, errors.UndefinedTable, errors.UndefinedColumn)


class _ErrorWrapper(DatabaseErrorWrapper):
    wrapper: base.DatabaseWrapper

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if isinstance(error, errors.ReadOnlySqlTransaction):
            # Django replaces the connection after this request: a new connection may lead to the
            # new primary.
            self.wrapper.close_at = time.monotonic()
        if isinstance(error, NOT_READY):
            raise OperationalError(*error.args).with_traceback(traceback) from error
        super().__exit__(kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
    tzinfo_factory = timezone  # Django's is a Python call for every timestamp that is read

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return _ErrorWrapper(self)

    def is_usable(self) -> bool:
        """Check without a query: a closed session, or a host lost by keepalives, shows on the
        socket."""
        if self.connection is None or self.connection.closed:
            return False
        if self.errors_occurred:
            return super().is_usable()
        poll = select.poll()
        poll.register(self.connection, select.POLLIN)
        return not poll.poll(0) or super().is_usable()
