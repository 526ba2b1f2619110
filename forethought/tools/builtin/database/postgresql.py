"""PostgreSQL: one query, as a cursor, in a read-only transaction that is never committed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, cast

import psycopg
from psycopg import errors
from psycopg.rows import tuple_row
from psycopg.types.numeric import Int4
from psycopg.types.string import TextLoader
from sqlalchemy import Connection

from forethought.tools.builtin.database.base import Database
from forethought.tools.builtin.database.results import Rows, collect
from forethought.tools.builtin.database.statement import Statement

_MAX_INT4 = 2**31 - 1
_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE")
_NO_QUERY = (errors.SyntaxError, errors.FeatureNotSupported, errors.InvalidCursorDefinition)


class PostgreSQL(Database):
    name = "PostgreSQL"

    @contextmanager
    def guarded(self, connection: Connection) -> Iterator[None]:
        raw = _driver(connection)
        try:
            if raw.autocommit:
                raw.execute("BEGIN")
            if not self.allow_writes:
                raw.execute("SET TRANSACTION READ ONLY")
            # Being a query, this also ends the time in which the mode can be changed.
            limit = min(math.ceil(self.timeout * 1000), _MAX_INT4)
            raw.execute("SELECT set_config('statement_timeout', %s, true)", [str(limit)])
            yield
        finally:
            connection.invalidate()  # a rollback would leave such things as advisory locks

    def execute(
        self, connection: Connection, statement: Statement, max_rows: int
    ) -> tuple[Rows, int]:
        raw = _driver(connection)
        sql = statement.text(
            "%({})s", lambda part: part.replace("%", "%%"), ("= ANY('{}')", "<> ALL('{}')")
        )
        values = {key: _typed(value) for key, value in statement.values.items()}
        raw.adapters.register_loader("interval", TextLoader)  # a timedelta has no months or years
        cursor: psycopg.Cursor[Any]
        # The server takes one query and nothing else as a cursor, and works out only what is read.
        with psycopg.ServerCursor(raw, "tool_call", row_factory=tuple_row) as cursor:
            raw.execute("SAVEPOINT tool_call")
            try:
                cursor.execute(sql, values)
                changed = 0
            except _NO_QUERY:
                if not self.allow_writes:
                    raise
                raw.execute("ROLLBACK TO tool_call")
                cursor = psycopg.Cursor(raw, row_factory=tuple_row)
                with raw.pipeline():  # in which the server refuses a second statement
                    cursor.execute(sql, values)
                changed = cursor.rowcount if str(cursor.statusmessage).startswith(_WRITES) else -1
            names = [column.name for column in cursor.description or ()]
            rows = collect(names, cursor.fetchmany(max_rows + 1) if names else (), max_rows)
            if self.allow_writes and isinstance(cursor, psycopg.ServerCursor) and _has_written(raw):
                # A function that the query calls would else change only the rows that were read.
                raw.execute("MOVE ALL IN tool_call")
                changed = -1
        if self.allow_writes:
            raw.commit()
        return rows, changed

    def explain(self, error: BaseException) -> str:
        if isinstance(error, errors.QueryCanceled):
            return self.too_slow()
        if not (isinstance(error, psycopg.Error) and error.diag.message_primary):
            return super().explain(error)
        # Not its whole text, which quotes the line with the cursor's declaration in it.
        said = [error.diag.message_primary, error.diag.message_detail, error.diag.message_hint]
        if isinstance(error, errors.UndefinedTable | errors.UndefinedColumn):
            said.append("list_tables and describe_table give the names")
        elif isinstance(error, _NO_QUERY) and not self.allow_writes:
            said.append("If that was no single SELECT: the database is read-only")
        return " ".join(f"{part.rstrip('.')}." for part in said if part)


def _driver(connection: Connection) -> psycopg.Connection[Any]:
    return cast(psycopg.Connection[Any], connection.connection.driver_connection)


def _has_written(raw: psycopg.Connection[Any]) -> bool:
    return raw.execute("SELECT 1 WHERE txid_current_if_assigned() IS NOT NULL").rowcount == 1


def _typed(value: Any) -> Any:
    """The type that the number would have if written out. As two bytes, 300 * 300 overflows."""
    if isinstance(value, list):
        mixed = any(isinstance(item, float) for item in value)
        return [Decimal(str(v)) if mixed and type(v) in (int, float) else v for v in value]
    if type(value) is int and abs(value) <= _MAX_INT4:
        return Int4(value)
    return Decimal(str(value)) if isinstance(value, float) else value
