"""Any Python value as plain data that JSON and every checkpointer can hold, and as text."""

from __future__ import annotations

import base64
import dataclasses
import inspect
import json
import math
import re
from collections import UserString
from collections.abc import (
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    Sequence,
    Set,
    ValuesView,
)
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import islice
from types import MemberDescriptorType, SimpleNamespace
from typing import Any

from pydantic import BaseModel

from forethought.text import MAX_NESTING, Unreadable
from forethought.text.tables import Labelled, from_package, is_a, is_missing

BYTES_KEY = "base64"
_MAX_GENERATED_ITEMS = 100_000
_MAX_ZEROS = 100
_ORDERED = (Sequence, ItemsView, KeysView, ValuesView)
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_ELLIPSIS = re.compile(r"\.\.\.|…")


class NotPlain(Unreadable, ValueError):
    """A value cannot become plain data without loss."""


def plain(value: Any, levels: int = 2 * MAX_NESTING) -> Any:
    """The whole of `value`, or `NotPlain`, as when it is nested more than `levels` deep.

    The default leaves room for a report or a call that holds a result of `MAX_NESTING` levels.
    """
    return _plain(value, (), levels)


def _plain(value: Any, parents: tuple[int, ...], levels: int) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value, parents, levels)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        # Joins surrogate pairs and replaces lone ones, which no encoder accepts.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**63 else f"{Decimal(value):f}"
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if id(value) in parents:
        raise NotPlain("The data contains itself.")
    inside = (*parents, id(value))
    if type(value) not in (dict, list, Labelled):
        value = _opened(value)
    if not isinstance(value, dict | list):
        return _plain(value, parents, levels)
    if len(parents) > levels:
        raise NotPlain(f"The data is nested more than {levels} levels deep.")
    if isinstance(value, dict | Labelled):
        pairs = list(value.items()) if isinstance(value, dict) else value
        keys = distinct([as_text(_plain(key, inside, levels)) for key, _ in pairs])
        return dict(zip(keys, [_plain(item, inside, levels) for _, item in pairs], strict=True))
    items = [_plain(item, inside, levels) for item in value]
    return sorted(items, key=as_text) if isinstance(value, _Unordered) else items


class _Unordered(list[Any]):
    """A set's members."""


def _opened(value: Any) -> Any:
    """The text, number, list or dictionary that `value` stands for. Its items stay as they are."""
    if isinstance(value, Iterator | range) and not is_a(value, "pyarrow", "RecordBatchReader"):
        # What a generator raises is its tool's own failure.
        items = list(islice(value, _MAX_GENERATED_ITEMS + 1))
        if len(items) > _MAX_GENERATED_ITEMS:
            raise NotPlain(f"The data has more than {_MAX_GENERATED_ITEMS} items.")
        return items
    try:
        simpler = _simpler(value)
    except Exception as error:
        raise NotPlain(f"A {type(value).__name__} cannot be read: {_describe(error)}") from None
    is_open = simpler is None or isinstance(simpler, str | int | float | dict | list)
    return simpler if is_open else _opened(simpler)


def _simpler(value: Any) -> Any:
    if is_missing(value):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return _from_duration(value)
    if isinstance(value, Decimal):
        return f"{value:f}" if abs(value.adjusted()) <= _MAX_ZEROS else str(value)
    if (known := from_package(value)) is not value:
        return known
    if isinstance(value, bytes | bytearray | memoryview):
        return _from_bytes(bytes(value))
    if isinstance(value, BaseModel):
        return value.model_dump(warnings=False)
    if (names := _declared_fields(value)) is not None:
        return {name: getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        return Labelled(value.items())
    if isinstance(value, _ORDERED) and not isinstance(value, UserString):
        return list(value)
    if isinstance(value, Set):
        return _Unordered(value)
    return value.tolist() if hasattr(type(value), "tolist") else _from_object(value)


def _declared_fields(value: Any) -> Iterable[str] | None:
    kind = type(value)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if hasattr(kind, "__attrs_attrs__"):
        return [field.name for field in kind.__attrs_attrs__]
    if isinstance(value, SimpleNamespace) or is_a(value, "pydantic.v1", "BaseModel"):
        return list(vars(value))
    return getattr(kind, "_fields", None) if isinstance(value, tuple) else None


def _from_object(value: Any) -> Any:
    """An object's text, unless that is an address or leaves something out: then what it holds."""
    text = _describe(value)
    says_nothing = _ADDRESS.search(text) or text == f"<{type(value).__name__}>"
    if not (says_nothing or _ELLIPSIS.search(text)) or isinstance(value, Exception):
        return text
    stored = [*getattr(value, "__dict__", ()), *_members(value, MemberDescriptorType)]
    if is_a(getattr(type(value), "__mapper__", None), "sqlalchemy.orm", "Mapper"):
        stored = [*value.__mapper__.column_attrs.keys(), *stored]  # a commit unloads them
    held = _public(value, stored)
    if not says_nothing:
        is_quoted = any(
            isinstance(v, str) and v in text and _ELLIPSIS.search(v) for v in held.values()
        )
        return held if held and not is_quoted else text
    if not held and isinstance(value, Iterable):
        return iter(value)
    # A property may do work, so beside attributes only one that guards a private value is read.
    guards = [name for name in _members(value, property) if not held or f"_{name}" in stored]
    return held | _public(value, guards) or text


def _members(value: Any, kind: type) -> list[str]:
    return [name for name, _ in inspect.getmembers(type(value), lambda m: isinstance(m, kind))]


def _public(value: Any, names: Iterable[str]) -> dict[str, Any]:
    names = (name for name in names if not name.startswith("_") and hasattr(value, name))
    return {name: getattr(value, name) for name in names}


def _from_duration(value: timedelta) -> str:
    """Python writes minus an hour as "-1 day, 23:00:00", which Pydantic reads as minus 47 hours."""
    if value < timedelta(0):
        return f"-{_from_duration(-value)}"
    return str(value) if getattr(value, "nanoseconds", 0) else timedelta.__str__(value)


def distinct(labels: list[str]) -> list[str]:
    """A label that comes again gets a number: `id`, `id_2`."""
    taken = set(labels)
    if len(taken) == len(labels):
        return labels
    counts: dict[str, int] = {}
    keys = []
    for label in labels:
        key = label
        while label in counts and key in taken:
            counts[label] += 1
            key = f"{label}_{counts[label]}"
        counts.setdefault(label, 1)
        taken.add(key)
        keys.append(key)
    return keys


def _from_bytes(data: bytes) -> str | dict[str, str]:
    try:
        if b"\0" not in data:
            return data.decode("utf-8")
    except UnicodeDecodeError:
        pass
    return {BYTES_KEY: base64.b64encode(data).decode("ascii")}


def _describe(value: Any) -> str:
    try:
        return str(value)
    except Exception:
        return f"<{type(value).__name__}>"


def as_text(value: Any) -> str:
    """Plain data as a model reads it: a string as it is, anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def parse_container(value: Any) -> Any:
    """The object or list that a JSON text holds; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return plain(json.loads(value), MAX_NESTING)
        except (ValueError, RecursionError):
            pass
    return value
