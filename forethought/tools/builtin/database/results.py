"""What the database tools return, as plain data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NotRequired

from langchain_core.tools import ToolException
from typing_extensions import TypedDict

from forethought.text.values import as_text, plain

# A result is stored whole in the graph's state, and a hundred rows can each hold a document.
MAX_RESULT_CHARS = 1_000_000


class Column(TypedDict):
    name: str
    type: str
    nullable: bool
    primary_key: NotRequired[bool]
    references: NotRequired[str]
    comment: NotRequired[str]


class Table(TypedDict):
    name: str
    columns: list[Column]


class Rows(TypedDict):
    rows: list[dict[str, Any]]
    truncated: bool


class Changes(Rows):
    rows_changed: int | None


def collect(names: Iterable[str], found: Iterable[Sequence[Any]], max_rows: int) -> Rows:
    """Read no more of `found` than it takes to know whether the result is cut."""
    keys, size = _distinct(names), 0
    rows: list[dict[str, Any]] = []
    for values in found:
        if len(rows) == max_rows:
            return Rows(rows=rows, truncated=True)
        row = dict(zip(keys, map(_cell, values), strict=True))
        if (size := size + len(as_text(row))) > MAX_RESULT_CHARS:
            if not rows:
                raise ToolException("One row is too large. Select fewer columns, or use substr().")
            return Rows(rows=rows, truncated=True)
        rows.append(row)
    return Rows(rows=rows, truncated=False)


def _distinct(names: Iterable[str]) -> list[str]:
    """A join gives two columns called id. The second is id_2."""
    written = list(names)
    keys: list[str] = []
    for name in written:
        key, number = name, 1
        while key in keys or (number > 1 and key in written):
            key = f"{name}_{(number := number + 1)}"
        keys.append(key)
    return keys


def _cell(value: Any) -> Any:
    """A decimal is a number where that loses nothing, and else exact text."""
    if isinstance(value, Decimal) and value.is_finite():
        if value == value.to_integral_value() and abs(value) < 2**63:
            return int(value)
        return float(value) if Decimal(str(float(value))) == value else f"{value:f}"
    return list(map(_cell, value)) if isinstance(value, list) else plain(value)
