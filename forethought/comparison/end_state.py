"""A task's check in SQL, of the database and the folder that a run left behind."""

from __future__ import annotations

import hashlib
import os
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from forethought.plan.binding import COMMENT
from forethought.text.decoding import decode

UNCHANGED = "unchanged"
_QUERY = re.compile(rf"(?:\s|{COMMENT})*+(?:SELECT|WITH)\b", re.IGNORECASE)
_SECONDS = 30
_STEPS_BETWEEN_LOOKS = 10_000
_DIGITS = 12  # `price * 1.1` and `price + price / 10` differ in a float's last digits


class BadCheck(Exception):
    """A check that cannot be run, or whose result is no verdict."""


class QueryFailed(BadCheck):
    """SQLite refused the check. A run can cause that too, by dropping a table."""


def is_condition(check: str) -> bool:
    """Whether a check is a query. If not, it is the statements that make the right change."""
    return bool(_QUERY.match(check))


@dataclass(frozen=True)
class State:
    """A SQLite file and a folder, either of which may be absent. Both are throwaway copies."""

    database: Path | None
    folder: Path | None

    def holds(self, condition: str) -> bool:
        """Whether a query gives at least one row, and only true values."""
        with self._connected() as connection, _guarded(connection):
            values = {value for row in connection.execute(condition) for value in row}
        if odd := values - {0, 1, None}:
            raise BadCheck(
                f"it gives {odd.pop()!r:.60}, not true or false. Write a condition, such as "
                "SELECT price = 11 FROM products WHERE name = 'tea'"
            )
        return values == {1}

    def digest(self, after: str = "") -> str:
        """Digest every table and file, in any order of rows, once `after` has changed them."""
        with self._connected() as connection:
            with _guarded(connection):
                connection.executescript(after)
            connection.text_factory = bytes
            schemas = ["main", "folder"] if self.folder else ["main"]
            parts = [part for schema in schemas for part in _contents(connection, schema)]
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """Open the database, with the folder beside it as the table `files(path, content)`."""
        with closing(sqlite3.connect(self.database or ":memory:")) as connection:
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            if self.folder:
                connection.execute("ATTACH '' AS folder")
                connection.execute("CREATE TABLE folder.files (path TEXT PRIMARY KEY, content)")
                connection.executemany(
                    "INSERT INTO folder.files VALUES (?, ?)", _files(self.folder)
                )
                connection.commit()
            yield connection


@contextmanager
def _guarded(connection: sqlite3.Connection) -> Iterator[None]:
    """Keep SQL from a task file away from other files, and from running for ever."""
    refused = (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_PRAGMA)
    deadline = time.monotonic() + _SECONDS
    connection.set_authorizer(
        lambda action, *_: sqlite3.SQLITE_DENY if action in refused else sqlite3.SQLITE_OK
    )
    connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_LOOKS)
    try:
        yield
    except (sqlite3.Error, ValueError) as error:
        late = time.monotonic() > deadline
        raise QueryFailed(f"it took more than {_SECONDS} s" if late else str(error)) from error
    finally:
        connection.set_authorizer(None)
        connection.set_progress_handler(None, 0)


def _files(folder: Path) -> Iterator[tuple[str, str | bytes]]:
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink():
            name = os.fsencode(path.relative_to(folder).as_posix())
            yield name.decode("utf-8", "backslashreplace"), _content(path.read_bytes())


def _content(data: bytes) -> str | bytes:
    try:
        return decode(data).replace("\r\n", "\n")
    except ValueError:
        return data


def _contents(connection: sqlite3.Connection, schema: str) -> Iterator[object]:
    """Give each name in a schema, and each table's columns and a digest of its rows."""
    listing = f"SELECT name, type, rootpage FROM {schema}.sqlite_master ORDER BY name"
    for name, kind, page in connection.execute(listing).fetchall():
        if name.startswith(b"sqlite_"):
            continue
        yield name, kind
        if kind == b"table" and page:  # a virtual table keeps its rows in ordinary ones
            quoted = name.decode().replace('"', '""')
            rows = connection.execute(f'SELECT * FROM {schema}."{quoted}"')
            yield [column[0] for column in rows.description], sum(map(_row_digest, rows))


def _row_digest(row: tuple[object, ...]) -> int:
    return int.from_bytes(hashlib.sha256(repr([*map(_comparable, row)]).encode()).digest())


def _comparable(value: object) -> object:
    if isinstance(value, float):
        value = value if value.is_integer() else float(f"{value:.{_DIGITS}g}")
        return int(value) if value.is_integer() else value
    return value
