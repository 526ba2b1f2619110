"""Find the `:name`s in a statement, and their values. No value ever becomes part of its text.

SQLAlchemy's `text()` would take the colon in '{"a":1}' for a name, and miss the one in :day::date.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from langchain_core.tools import ToolException

from forethought.plan.binding import COMMENT, QUOTED
from forethought.plan.references import as_container
from forethought.text.values import BYTES_KEY, plain

_NAME = r"[^\W\d]\w*+"
_TOKEN = re.compile(
    rf"\bE'(?:[^'\\]|\\[\s\S]|'')*+'|{QUOTED}|{COMMENT}|`[^`]*+`"
    r"|(?<!\w)\$(?P<tag>\w*+)\$[\s\S]*?\$(?P=tag)\$"
    rf"|\b(?P<negated>NOT\s++)?IN\s*+(?P<open>\(\s*+)?:(?P<list>{_NAME})(?(open)\s*+\))"
    rf"|\b(?P<quantifier>(?:ANY|ALL)\s*+\(\s*+):(?P<array>{_NAME})"
    rf"|(?<![:\w]):(?P<single>{_NAME})",
    re.IGNORECASE,
)
_TRANSACTION_CONTROL = re.compile(
    r"\s*+(?:BEGIN|START|COMMIT|END|ROLLBACK|ABORT|SAVEPOINT|RELEASE)\b[\w\s,\"]*+[;\s]*+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Placeholder:
    key: str


@dataclass(frozen=True)
class Among:
    """`IN` with a list. Databases differ in how they spell an empty one."""

    keys: list[str]
    negated: bool


@dataclass
class Statement:
    pieces: list[str | Placeholder | Among] = field(default_factory=list)
    values: dict[str, Any] = field(default_factory=dict)
    hint: str = ""
    """What to add, should the database reject the statement."""

    def text(
        self,
        mark: str = ":{}",
        escape: Callable[[str], str] = str,
        among_none: tuple[str, str] = ("IN ()", "NOT IN ()"),
    ) -> str:
        """The statement as a driver takes it."""

        def written(piece: str | Placeholder | Among) -> str:
            if isinstance(piece, str):
                return escape(piece)
            if isinstance(piece, Placeholder):
                return mark.format(piece.key)
            if not piece.keys:
                return among_none[piece.negated]
            return f"{'NOT ' * piece.negated}IN ({', '.join(map(mark.format, piece.keys))})"

        return "".join(map(written, self.pieces))


def prepare(sql: str, parameters: Mapping[str, Any]) -> Statement:
    if not re.sub(COMMENT, "", sql).strip("; \t\r\n") or "\0" in sql:
        raise ToolException("sql must be one SQL statement.")
    sql, given = plain(sql), {name.lstrip(":"): plain(v) for name, v in parameters.items()}
    statement, position = Statement(), 0
    keys: dict[tuple[str, object], str] = {}

    def key_of(name: str, part: object, value: Any) -> str:
        """PostgreSQL groups by an expression only if it has the very same placeholders."""
        key = keys.setdefault((name, part), f"p{len(keys)}")
        statement.values[key] = value
        return key

    used = set()
    for token in _TOKEN.finditer(sql):
        if not (name := token["list"] or token["array"] or token["single"]):
            continue
        if name not in given:
            raise ToolException(f'sql uses :{name}, so parameters needs {{"{name}": ...}}.')
        used.add(name)
        statement.pieces.append(sql[position : token.start()] + (token["quantifier"] or ""))
        position = token.end()
        if token["list"]:
            listed = [key_of(name, n, item) for n, item in enumerate(_several(name, given[name]))]
            statement.pieces.append(Among(listed, negated=bool(token["negated"])))
        else:
            read = _several if token["array"] else _one
            statement.pieces.append(Placeholder(key_of(name, read, read(name, given[name]))))
    statement.pieces.append(sql[position:])
    for name in given.keys() - used:
        statement.hint = f" Write :{name} in sql, outside quotes, to use that parameter."
        if re.search(rf"(?<![:\w]):{re.escape(name)}\b", re.sub(COMMENT, "", sql)):
            raise ToolException(statement.hint.strip())
    return statement


def refuse_transaction_control(sql: str) -> None:
    """A ROLLBACK would succeed, and a model would believe that its earlier writes were undone."""
    if _TRANSACTION_CONTROL.fullmatch(re.sub(COMMENT, " ", sql)):
        raise ToolException(
            "Each call is a transaction of its own, and is committed at once. "
            "None can be begun, and earlier calls cannot be rolled back."
        )


def _several(name: str, value: Any) -> list[Any]:
    value = _rows_in(name, as_container(value))
    return [_one(name, item) for item in (value if isinstance(value, list) else [value])]


def _one(name: str, value: Any) -> Any:
    """An earlier result with one row and one column is its value."""
    value = _rows_in(name, value)
    if isinstance(value, list):
        if not value:
            raise ToolException(f":{name} has no value: it is an empty list, or has no rows.")
        if len(value) != 1:
            raise ToolException(f":{name} is a list of {len(value)}. Write IN :{name} for a list.")
        return _one(name, value[0])
    if not isinstance(value, dict):
        return value
    if len(value) != 1:
        raise ToolException(f":{name} has the fields {', '.join(value)}. Give one of them.")
    with suppress(KeyError, TypeError, ValueError):
        return base64.b64decode(value[BYTES_KEY], validate=True)
    return _one(name, *value.values())


def _rows_in(name: str, value: Any) -> Any:
    if not (isinstance(value, dict) and {"rows", "truncated"} <= value.keys()):
        return value
    if value["truncated"]:
        raise ToolException(f":{name} is a result that was cut short. Use a subquery instead.")
    return value["rows"]
