"""The database tools as a model sees them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from langchain_core.tools import BaseTool, ToolException, tool

from forethought.errors import ConfigurationError
from forethought.tools.builtin.database.results import Changes, Rows, Table
from forethought.tools.builtin.database.statement import prepare, refuse_transaction_control
from forethought.tools.factories import (
    require_counts,
    require_extra,
    require_flags,
    require_seconds,
)
from forethought.tools.options import tool_options

if TYPE_CHECKING:
    from sqlalchemy import URL, Engine

# The database's own limit must end a call first: that stops the query, and is not retried.
_SECONDS_TO_SPARE = 15


def create_database_tools(
    url_or_engine: str | os.PathLike[str] | URL | Engine,
    *,
    allow_writes: bool = False,
    max_rows: int = 100,
    timeout: float = 30,
) -> list[BaseTool]:
    """Make `list_tables`, `describe_table` and `query_database`. This connects once.

    Args:
        url_or_engine: A SQLite file's path, or a SQLAlchemy URL or engine.
        allow_writes: Let `query_database` change the database. Each call is one transaction.
        max_rows: The most rows in a result.
        timeout: Seconds after which the database stops a statement.

    Returns:
        The three tools. All are read-only unless writes are allowed.

    Example:
        >>> create_react("local", create_database_tools("shop.db"))
    """
    require_flags(allow_writes=allow_writes)
    require_counts(max_rows=max_rows)
    require_seconds(timeout=timeout)
    require_extra("database", "sqlalchemy")
    from forethought.tools.builtin.database import catalog
    from forethought.tools.builtin.database.opening import open_database

    database = open_database(url_or_engine, allow_writes=allow_writes, timeout=timeout)
    try:
        with database.connection() as connection:
            overview = catalog.overview(connection)
    except ToolException as error:
        raise ConfigurationError(str(error)) from None

    @tool
    def list_tables() -> list[str]:
        """List the database's tables and views."""
        with database.connection() as connection:
            return list(catalog.tables(connection))

    @tool
    def describe_table(table: str) -> Table:
        """Give a table's columns, with their types and keys."""
        with database.connection() as connection:
            return catalog.describe(connection, table)

    @tool(
        description=f"Run one {database.name} {'statement' if allow_writes else 'SELECT'}. Name "
        f"computed columns with AS. Write :x in sql for a value in parameters. {overview}".strip()
    )
    def query_database(sql: str, parameters: dict[str, Any] | None = None) -> Rows:
        if allow_writes:
            refuse_transaction_control(sql)
        return database.run(prepare(sql, parameters or {}), max_rows)

    patience = 2 * timeout + _SECONDS_TO_SPARE  # a query is planned and then run
    reading = tool_options(read_only=True, timeout=patience)
    querying = tool_options(
        read_only=not allow_writes,
        timeout=patience,
        returns=Changes if allow_writes else Rows,
        binds={"sql": "parameters"},
    )
    return [reading(list_tables), reading(describe_table), querying(query_database)]
