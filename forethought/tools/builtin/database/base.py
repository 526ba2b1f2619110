"""What all databases share, and how a statement runs on one that we know nothing about."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from langchain_core.tools import ToolException
from sqlalchemy import Connection, Engine, StaticPool, text
from sqlalchemy.exc import SQLAlchemyError

from forethought.errors import TransientToolError
from forethought.tools.builtin.database.results import Changes, Rows, collect
from forethought.tools.builtin.database.statement import Statement

_ONE_CONNECTION = threading.Lock()


class Unreachable(ToolException, TransientToolError):
    """No connection was made, so even a write is safe to try again."""


class Database:
    def __init__(self, engine: Engine, *, allow_writes: bool, timeout: float) -> None:
        self.engine, self.allow_writes, self.timeout = engine, allow_writes, timeout
        self._turn = _ONE_CONNECTION if isinstance(engine.pool, StaticPool) else nullcontext()
        driver = engine.dialect.loaded_dbapi
        self._errors = (SQLAlchemyError, driver.Error, OverflowError, ValueError)

    @property
    def name(self) -> str:
        return self.engine.dialect.name

    @contextmanager
    def connection(self, hint: str = "") -> Iterator[Connection]:
        """Connect with the limits set. Raises `ToolException` for what the database rejects."""
        with self._turn, ExitStack() as stack:
            try:
                connection = stack.enter_context(self.engine.connect())
            except (*self._errors, TypeError) as error:
                cause = self._without_password(str(getattr(error, "orig", error)))
                raise Unreachable(f"Cannot connect to the database: {cause}") from None
            try:
                stack.enter_context(self.guarded(connection))
                yield connection
            except self._errors as error:
                raise ToolException(self.explain(getattr(error, "orig", error)) + hint) from None

    def run(self, statement: Statement, max_rows: int) -> Rows:
        with self.connection(statement.hint) as connection:
            rows, changed = self.execute(connection, statement, max_rows)
        known = changed if changed >= 0 else None
        return Changes(**rows, rows_changed=known) if self.allow_writes else rows

    @contextmanager
    def guarded(self, connection: Connection) -> Iterator[None]:
        """Set the limits, and leave nothing of them for the engine's other users."""
        yield

    def execute(
        self, connection: Connection, statement: Statement, max_rows: int
    ) -> tuple[Rows, int]:
        """The rows, and how many were changed (-1 if unknown). Commits, if writes are allowed."""
        nothing = "(SELECT NULL WHERE 1 = 0)"
        sql = statement.text(
            escape=lambda part: part.replace(":", r"\:"),
            among_none=(f"IN {nothing}", f"NOT IN {nothing}"),
        )
        with connection.execute(text(sql), statement.values) as result:
            names, found = (result.keys(), result) if result.returns_rows else ((), ())
            outcome = collect(names, found, max_rows), -1 if names else result.rowcount
        connection.commit()
        return outcome

    def explain(self, error: BaseException) -> str:
        return f"{str(error).strip().rstrip('.')}."

    def too_slow(self) -> str:
        return f"The statement was stopped after {self.timeout:g} s. Make it do less."

    def _without_password(self, message: str) -> str:
        url = self.engine.url
        for secret in filter(None, (url.password, *url.normalized_query.get("password", ()))):
            message = message.replace(str(secret), "***")
        return " ".join(message.split())
