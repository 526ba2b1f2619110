"""A database's tables and columns."""

from __future__ import annotations

import warnings
from contextlib import suppress
from difflib import get_close_matches

from langchain_core.tools import ToolException
from sqlalchemy import Connection, inspect
from sqlalchemy.exc import CompileError, SQLAlchemyError

from forethought.plan.tool_spec import known_name
from forethought.tools.builtin.database.results import Column, Table

_OVERVIEW_CHARS = 1200
_NAMES_OFFERED = 20

# A column of a type such as point or vector is still listed, and can be queried.
warnings.filterwarnings("ignore", "Did not recognize type", module=__name__)


def tables(connection: Connection) -> dict[str, tuple[str | None, str]]:
    """The schema and own name of each table and view, by the name that a model is given."""
    inspector = inspect(connection)
    schemas: list[str | None] = [None]
    is_postgresql = connection.dialect.name == "postgresql"
    if is_postgresql:  # elsewhere the other schemas are other databases
        own = (inspector.default_schema_name, "information_schema")
        schemas += [name for name in inspector.get_schema_names() if name not in own]
    found: dict[str, tuple[str | None, str]] = {}
    for schema in schemas:
        names = inspector.get_table_names(schema) + inspector.get_view_names(schema)
        names += inspector.get_materialized_view_names(schema) if is_postgresql else []
        found |= {_dotted(schema, name): (schema, name) for name in sorted(names)}
    return found


def describe(connection: Connection, written: str) -> Table:
    known, inspector = tables(connection), inspect(connection)
    bare = written.replace('"', "").removeprefix(f"{inspector.default_schema_name}.")
    if (label := written if written in known else known_name(bare, known)) not in known:
        offered = ", ".join(get_close_matches(bare[:200], known, _NAMES_OFFERED, cutoff=0))
        raise ToolException(f"There is no table {written!r}. The nearest: {offered or 'none'}.")
    schema, name = known[label]
    primary = inspector.get_pk_constraint(name, schema)["constrained_columns"]
    targets = {
        own: _dotted(key["referred_schema"], key["referred_table"], other)
        for key in inspector.get_foreign_keys(name, schema)
        for own, other in zip(key["constrained_columns"], key["referred_columns"], strict=False)
    }
    columns = []
    for found in inspector.get_columns(name, schema):
        column = Column(name=found["name"], type="", nullable=found["nullable"])
        with suppress(CompileError):  # it has no type, or one that SQLAlchemy does not know
            column["type"] = found["type"].compile(connection.dialect)
        if choices := getattr(found["type"], "enums", None):
            column["type"] += f" ({', '.join(map(repr, choices))})"
        if found["name"] in primary:
            column["primary_key"] = True
        if found["name"] in targets:
            column["references"] = targets[found["name"]]
        if comment := found.get("comment"):
            column["comment"] = comment
        columns.append(column)
    return Table(name=label, columns=columns)


def overview(connection: Connection) -> str:
    """As much of the layout as is short. A planner writes its SQL before any tool has run."""
    inspector, quote = inspect(connection), connection.dialect.identifier_preparer.quote
    places = tables(connection).values()
    names = [_dotted(schema and quote(schema), quote(name)) for schema, name in places]
    if not names or len(", ".join(names)) > _OVERVIEW_CHARS:
        return ""
    layouts = []
    for label, (schema, name) in zip(names, places, strict=True):
        with suppress(SQLAlchemyError):  # such as a view of a table that is gone
            columns = (quote(column["name"]) for column in inspector.get_columns(name, schema))
            layouts.append(f"{label}({', '.join(columns)})")
        if len(", ".join(layouts)) > _OVERVIEW_CHARS:
            return f"Tables: {', '.join(names)}"
    return f"Tables: {', '.join(layouts)}"


def _dotted(*names: str | None) -> str:
    return ".".join(filter(None, names))
