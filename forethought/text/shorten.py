"""Shorten a value for a model, with a mark where something is left out."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

from forethought.text.values import as_text, parse_container

_FIELDS_KEPT = 20
_CHARS_KEPT = 40
_ANY_MARK = re.compile(
    r"\[truncated: \d+ (?:characters left out|more (?:items|fields|left out))(?: of #E\d+)?]"
)
COPIED = "it holds a copy of a shortened result. Refer to the result, which is then passed whole"


def shorten(value: Any, limit: int) -> str:
    """`value` as text of about `limit` characters at most. JSON stays JSON, with its keys."""
    text = as_text(value)
    if len(text) <= limit:
        return text
    data = parse_container(value)
    return _shorten_json(data, limit) if isinstance(data, dict | list) else _cut(text, limit)


def _cut(text: str, limit: int) -> str:
    """Keep both ends: a log or a traceback has its point at the end."""
    if len(text) <= limit:
        return text
    room = max(limit - len(_mark(len(text))), limit // 2)
    tail = room // 4
    shorter = text[: room - tail] + _mark(len(text) - room) + text[len(text) - tail :]
    return min(text, shorter, key=len)


def _mark(count: int) -> str:
    return f"…[truncated: {count} characters left out]…"


def _shorten_json(data: Any, limit: int) -> str:
    best, low, high = None, 1, limit
    while low <= high:
        middle = (low + high) // 2
        text = as_text(_prune(data, middle))
        if len(text) <= limit:
            best, low = text, middle + 1
        else:
            high = middle - 1
    if best is not None:
        return best
    for depth in (4, 3, 2, 1):
        for fields in (_FIELDS_KEPT, 8, 3, 1):
            if len(text := as_text(_prune(data, 1, depth, fields))) <= limit:
                return text
    return as_text(_prune(data, 1, 0))


def _prune(data: Any, size: int, depth: int = 100, fields: int = _FIELDS_KEPT) -> Any:
    """Keep `size` items of each list, and more the larger `size` is of strings and objects."""
    if isinstance(data, str):
        return _cut(data, _CHARS_KEPT + 20 * size)
    if isinstance(data, list):
        items = [_prune(item, size, depth - 1, fields) for item in data[: size if depth else 0]]
        left_out = len(data) - len(items)
        return [*items, f"[truncated: {left_out} more items]"] if left_out else items
    if isinstance(data, dict):
        first = islice(data.items(), max(size, fields) if depth else 0)
        kept = {key: _prune(item, size, depth - 1, fields) for key, item in first}
        left_out = len(data) - len(kept)
        return {**kept, "…": f"[truncated: {left_out} more fields]"} if left_out else kept
    return data


def is_shortened(text: str) -> bool:
    """Whether `text` holds one of the marks that say that something was left out."""
    return "[truncated: " in text and bool(_ANY_MARK.search(text))


def with_name(text: str, name: str) -> str:
    """A shortened text that names the whole: inside a mark, so that JSON stays JSON."""
    named, count = _ANY_MARK.subn(lambda mark: f"{mark[0][:-1]} of #{name}]", text, 1)
    return named if count else f"{text}\n[The whole of this is #{name}.]"
