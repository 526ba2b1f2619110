"""Any Python value as plain data that JSON and every checkpointer can hold, and as text."""

from __future__ import annotations

import base64
import dataclasses
import json
import math
from collections.abc import Iterator, Mapping
from datetime import date, time
from enum import Enum
from itertools import islice
from typing import Any

from pydantic import BaseModel

from forethought.text import MAX_NESTING

BYTES_KEY = "base64"
_MAX_GENERATED_ITEMS = 100_000


def plain(value: Any, _parents: tuple[int, ...] = ()) -> Any:
    if isinstance(value, Enum):
        return plain(value.value, _parents)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        # Joins surrogate pairs and replaces lone ones, which no encoder accepts.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**63 else _describe(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _from_bytes(bytes(value))
    if isinstance(value, date | time):
        return value.isoformat()
    if id(value) in _parents or len(_parents) > MAX_NESTING:
        return "[nested too deeply]"
    return _from_container(value, (*_parents, id(value)))


def _from_container(value: Any, parents: tuple[int, ...]) -> Any:
    if isinstance(value, BaseModel):
        return plain(value.model_dump(warnings=False), parents)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {as_text(plain(key, parents)): plain(item, parents) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted((plain(item, parents) for item in value), key=as_text)
    if isinstance(value, Iterator):
        value = list(islice(value, _MAX_GENERATED_ITEMS + 1))
        if len(value) > _MAX_GENERATED_ITEMS:
            raise ValueError(f"the result has more than {_MAX_GENERATED_ITEMS} items")
    if isinstance(value, list | tuple | range | type({}.keys()) | type({}.values())):
        return [plain(item, parents) for item in value]
    if hasattr(type(value), "tolist"):
        return plain(value.tolist(), parents)
    return plain(_describe(value))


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
            return plain(json.loads(value))
        except (ValueError, RecursionError):
            pass
    return value
