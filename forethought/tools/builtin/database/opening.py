"""From a path, a URL or an engine to a database. No error here repeats a URL."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import unquote

from sqlalchemy import URL, Engine, NullPool, StaticPool, create_engine, make_url
from sqlalchemy.exc import ArgumentError

from forethought.errors import ConfigurationError
from forethought.tools.builtin.database.base import Database
from forethought.tools.builtin.database.sqlite import SQLite
from forethought.tools.factories import require_extra

_SECONDS_TO_CONNECT = "10"
_AT_IN_PASSWORD = re.compile(r"://[^:/]*:[^@]*@.*@")
_MAY_HOLD_A_PASSWORD = re.compile(r":.*@|(?:password|pwd)\s*=", re.IGNORECASE)
_FORMS = "Give a SQLite file's path, or a URL such as postgresql://user:password@host/name."


def open_database(given: object, *, allow_writes: bool, timeout: float) -> Database:
    engine = given if isinstance(given, Engine) else _engine(_url(given), allow_writes, timeout)
    dialect, kind = engine.dialect, Database
    if dialect.is_async:
        raise ConfigurationError("The database's driver is async. Give a URL without one.")
    if (dialect.name, dialect.driver) == ("sqlite", "pysqlite"):
        if _in_memory(engine.url) and not isinstance(engine.pool, StaticPool):
            raise ConfigurationError(
                "Tools run on other threads, where this database in memory would be empty. Use a "
                "file, or an engine with poolclass=StaticPool and "
                'connect_args={"check_same_thread": False}.'
            )
        if not _in_memory(engine.url):
            _existing_file(engine.url)
        kind = SQLite
    elif (dialect.name, dialect.driver) == ("postgresql", "psycopg"):
        from forethought.tools.builtin.database.postgresql import PostgreSQL

        kind = PostgreSQL
    elif not allow_writes:
        raise _unguarded(f"{dialect.name}+{dialect.driver}")
    return kind(engine, allow_writes=allow_writes, timeout=timeout)


def writable_sqlite_file(given: str) -> Path | None:
    """The file that a path or URL names. None for another kind of database, or a read-only URL."""
    url = _url(given)
    is_sqlite = url.drivername in ("sqlite", "sqlite+pysqlite")
    return _existing_file(url) if is_sqlite and url.query.get("mode") != "ro" else None


def _url(given: object) -> URL:
    if isinstance(given, URL):
        return given
    if not isinstance(given, str | os.PathLike):
        raise ConfigurationError(f"A {type(given).__name__} is no database. {_FORMS}")
    text = os.fspath(given)
    if "://" not in text:
        return URL.create("sqlite", database=text)
    if _AT_IN_PASSWORD.search(text):  # the rest of the password would be taken for the host
        raise ConfigurationError("The database's URL has a second @. Write it as %40.")
    try:
        return make_url(text.strip())
    except (ArgumentError, ValueError):
        raise ConfigurationError(f"The database's URL cannot be read. {_FORMS}") from None


def _engine(url: URL, allow_writes: bool, timeout: float) -> Engine:
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite":
        if _in_memory(url):
            raise ConfigurationError(f"A new database in memory has nothing in it. {_FORMS}")
        # Neither mode creates a file, should this one be removed later.
        mode = "rw" if allow_writes and url.query.get("mode") != "ro" else "ro"
        query = {"timeout": str(timeout), **url.query, "mode": mode, "uri": "true"}
        address = _existing_file(url).as_uri().removeprefix("file://")
        # SQLite takes a Windows share only as a path, after an empty host.
        address = f"file://{address}" if address.startswith("/") else f"file:////{address}"
        url = URL.create("sqlite", database=address, query=query)
    elif backend in ("postgresql", "postgres"):
        require_extra("database", "psycopg")
        query = {"connect_timeout": _SECONDS_TO_CONNECT, "client_encoding": "utf8", **url.query}
        url = url.set(drivername="postgresql+psycopg", query=query)
    elif not allow_writes:
        raise _unguarded(backend)
    try:
        return create_engine(url, poolclass=NullPool)
    except ImportError as error:
        raise ConfigurationError(f"Install the driver for {url.drivername}: {error}.") from None
    except (ArgumentError, ValueError, TypeError):
        raise ConfigurationError(
            f"SQLAlchemy does not know {url.drivername}, or an option in its URL. {_FORMS}"
        ) from None


def _in_memory(url: URL) -> bool:
    name = (url.database or "").removeprefix("file:")
    return name in ("", ":memory:") or url.query.get("mode") == "memory"


def _existing_file(url: URL) -> Path:
    name = url.database or ""
    if url.query.get("uri") and name.startswith("file:"):
        name = re.sub(r"\Afile:(?://)?(?:/(?=[A-Za-z]:))?", "", unquote(name))
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111  (Path's raises on ~nobody)
    if os.path.isfile(path):  # noqa: PTH113  (Path's raises on a long name)
        return path
    where = "there" if _MAY_HOLD_A_PASSWORD.search(name) else f"at {path}"
    raise ConfigurationError(f"There is no database file {where}. {_FORMS}")


def _unguarded(dialect: str) -> ConfigurationError:
    return ConfigurationError(
        f"Read-only access cannot be enforced on {dialect}, only on SQLite, and on PostgreSQL "
        "through psycopg 3, which a postgresql:// URL selects. For any other, connect with an "
        "account that may only read, and pass allow_writes=True."
    )
