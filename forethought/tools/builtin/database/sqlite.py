"""SQLite: `query_only` stops writes, an authorizer keeps it on, and a handler watches the time."""

from __future__ import annotations

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import cast

from langchain_core.tools import ToolException
from sqlalchemy import Connection

from forethought.plan.binding import COMMENT, QUOTED
from forethought.tools.builtin.database.base import Database
from forethought.tools.builtin.database.results import Rows, collect
from forethought.tools.builtin.database.statement import Statement

_STEPS_BETWEEN_LOOKS = 1000
# Their argument names what to describe, where another pragma's argument is a new setting.
_DESCRIBING = (
    *("table_info", "table_xinfo", "table_list", "foreign_key_list"),
    *("index_info", "index_xinfo", "index_list"),
)
# Full-text and R-tree tables ask for the first two themselves.
_READABLE = ("data_version", "page_size", "user_version", "encoding", "foreign_keys")
_QUOTES = re.compile(
    rf"(?:=|<>|\bLIKE)\s*+(?:{QUOTED})|(?P<quoted>{QUOTED})|{COMMENT}|`[^`]*+`|\[[^\]]*+\]",
    re.IGNORECASE,
)


class SQLite(Database):
    name = "SQLite"

    @contextmanager
    def guarded(self, connection: Connection) -> Iterator[None]:
        raw, deadline = _driver(connection), time.monotonic() + self.timeout
        was_query_only = connection.exec_driver_sql("PRAGMA query_only").scalar_one()
        raw.execute(f"PRAGMA query_only = {int(was_query_only or not self.allow_writes)}")
        decoder, raw.text_factory = raw.text_factory, lambda data: data.decode("utf-8", "replace")
        raw.set_authorizer(_authorize)
        raw.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_LOOKS)
        try:
            yield
        finally:
            raw.set_progress_handler(None, 0)
            raw.set_authorizer(None)
            raw.text_factory = decoder
            raw.execute(f"PRAGMA query_only = {int(was_query_only)}")

    def execute(
        self, connection: Connection, statement: Statement, max_rows: int
    ) -> tuple[Rows, int]:
        raw = _driver(connection)
        _check_quoted_names(raw, statement)
        before = raw.total_changes
        # Unlike BEGIN, this works whichever way the connection was told to treat transactions.
        raw.execute("SAVEPOINT tool_call")
        try:
            with closing(raw.cursor()) as cursor:
                cursor.row_factory = None
                cursor.execute(statement.text(), statement.values)
                rows = collect((column[0] for column in cursor.description or ()), cursor, max_rows)
            if not self.allow_writes or not raw.in_transaction:
                return rows, 0
            changed = connection.exec_driver_sql("SELECT changes()").scalar_one()
            raw.execute("RELEASE tool_call")
            raw.commit()
            return rows, changed if raw.total_changes != before else 0
        finally:
            raw.set_progress_handler(None, 0)
            raw.rollback()
            if raw.in_transaction and getattr(raw, "autocommit", None) is True:
                raw.execute("ROLLBACK")  # in that mode the method does nothing

    def explain(self, error: BaseException) -> str:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_INTERRUPT:
            return self.too_slow()
        if code == sqlite3.SQLITE_READONLY and not self.allow_writes:
            return "The database is read-only. Only a SELECT can run."
        if code == sqlite3.SQLITE_AUTH:
            return "That is not allowed: it would change a setting, or reach another file."
        unknown = str(error).startswith("no such")
        return super().explain(error) + " list_tables and describe_table give the names." * unknown


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _check_quoted_names(raw: sqlite3.Connection, statement: Statement) -> None:
    """SQLite reads an unknown "name" as text, so its sum is 0. An unknown `name` is an error.

    What follows = or LIKE is left alone, as it is usually meant as text.
    """

    def in_backticks(token: re.Match[str]) -> str:
        if not (token["quoted"] or "").startswith('"'):
            return token[0]
        return "`" + token[0][1:-1].replace('""', '"').replace("`", "``") + "`"

    if (strict := _QUOTES.sub(in_backticks, statement.text())) == statement.text():
        return
    try:
        raw.execute(f"EXPLAIN {strict}", statement.values).close()
    except sqlite3.Error as error:  # any other fault shows when the statement runs
        if str(error).startswith("no such column"):
            advice = "describe_table gives the names. Text goes in single quotes."
            raise ToolException(f"{error}. {advice}") from None


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    """SQLite asks as it compiles. VACUUM INTO attaches its target, so it is refused too."""
    if action == sqlite3.SQLITE_PRAGMA:
        pragma = str(first).lower()
        allowed = pragma in _DESCRIBING or (pragma in _READABLE and second is None)
    elif action == sqlite3.SQLITE_FUNCTION:
        allowed = second not in ("load_extension", "fts3_tokenizer")
    else:
        allowed = action not in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_DETACH)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
