"""Pick a value out of a row by its column or its path, and fill a template with such values."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from forethought.comparison.reading.layout import BadTasks
from forethought.comparison.reading.tables import RawTask, columns_named
from forethought.comparison.reading.values import NO_VALUE, as_cell
from forethought.text.values import plain

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")
_columns_named = lru_cache(maxsize=1024)(columns_named)


class Field(NamedTuple):
    column: int
    value: Any


def field_of(raw: RawTask, path: str) -> Field | None:
    """By a header, a position from 1, or a path into a column, such as `answers.text`."""
    found, keys = _columns_named(raw.names, path)
    if len(found) > 1:
        raise BadTasks(f"several columns are called {path!r}. Give a position from 1.")
    if not found:
        return None
    value = raw.values[found[0]]
    try:
        for key in keys:
            value = _member(as_structure(value), key)
    except LookupError:
        return None
    return Field(found[0], value)


def _member(value: Any, key: str) -> Any:
    if isinstance(value, list):
        return value[int(key)] if key.isdecimal() else [_member(item, key) for item in value]
    if not isinstance(value, Mapping):
        raise KeyError(key)
    return value[key]


def as_structure(value: Any) -> Any:
    """Plain data. A table holds a list or an object as the text that JSON or Python writes."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return plain(json.loads(value))
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),  # about backslashes
        ):
            return plain(ast.literal_eval(value))
    return plain(value)


def text_of(value: Any, kind: str, raw: RawTask) -> str:
    """One value as text. `kind` says in an error what it is."""
    if isinstance(value, str) and value == NO_VALUE:
        raise BadTasks(
            f"the {kind} in {raw.place} is a formula with an error or no saved value. "
            "Open the workbook, mend it if need be, and save it."
        )
    return as_cell(value)


def placeholders(template: str) -> list[str]:
    return [found[1].strip() for found in _PLACEHOLDER.finditer(template) if found[1]]


def filled_in(template: str, value_of: Callable[[str], str]) -> str:
    """`{{` and `}}` are braces. What a value holds is never taken for a placeholder."""
    return _PLACEHOLDER.sub(lambda f: value_of(f[1].strip()) if f[1] else f[0][0], template)


def as_lines(value: Any) -> str:
    """A structure, with a line for each item. Lists of one length side by side are a table."""
    value = plain(value)
    if isinstance(value, dict):
        columns = list(value.values())
        if all(isinstance(each, list) and len(each) == len(columns[0]) for each in columns):
            return as_lines(list(zip(*columns, strict=True)))
        return "\n".join(f"{key}: {_as_line(each)}" for key, each in value.items())
    return "\n".join(map(_as_line, value)) if isinstance(value, list) else as_cell(value)


def _as_line(value: Any) -> str:
    """A title and its sentences read `Title: One. Two.`"""
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_as_line(each)}" for key, each in value.items())
    if not isinstance(value, list):
        return as_cell(value)
    parts = list(map(_as_line, value))
    if len(value) == 2 and isinstance(value[1], list) and not isinstance(value[0], list | dict):
        return ": ".join(parts)
    is_prose = 2 * sum(part.endswith(tuple('.!?。！？"”')) for part in parts) > len(parts)
    return (" " if is_prose else " | ").join(parts)
