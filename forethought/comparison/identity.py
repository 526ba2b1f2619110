"""A digest of all that decides what a graph answers. It is the same in every process."""

from __future__ import annotations

import dataclasses
import dis
import hashlib
import json
import re
import sqlite3
import sys
import sysconfig
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache, cached_property, partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore
from pydantic import BaseModel

from forethought.errors import ModelAccessError
from forethought.models.catalog import ModelSource
from forethought.tools.builtin.documents.index import DocumentIndex
from forethought.tools.builtin.documents.listing import document_files
from forethought.tools.ranking import Ranker

_PACKAGE = Path(__file__).parent.parent
_FRAMEWORKS = ("forethought", "langgraph", "langchain")
_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_VALUES = (str, bytes, int, float, type(None), Enum, PurePath, Decimal, date, timedelta, re.Pattern)
_NO_EFFECT = re.compile(r"callback|timeout|retries|rate_limiter|api_key|^(metadata|tags)$")
_SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts")
_MAX_DEPTH = 80

_began_empty: dict[int, object] = {}
"""A user's lists and dictionaries that were empty when first seen: logs and caches."""


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def fingerprint(graph: Runnable[Any, Any]) -> str:
    """Covers nodes, edges, code, models, endpoints, tools, documents, prompts and options."""
    return digest(_library(), _Walk().of(graph))


def local_file(base_url: str | None) -> Path | None:
    """The model that our own server has at this address. Its port differs with each start."""
    server = sys.modules.get("forethought.local.server")  # its import is slow, and optional
    return server.file_at(base_url) if server and base_url else None


@cache
def _library() -> str:
    """Other prompts or logic make another pattern. Scoring and the command line do not."""
    files = sorted(_PACKAGE.glob("*/**/*.py"))
    apart = (_PACKAGE / "cli", _PACKAGE / "comparison")
    return digest(*(_of_file(file) for file in files if not any(map(file.is_relative_to, apart))))


def _of_file(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _is_users(module_name: str | None) -> bool:
    top = (module_name or "").partition(".")[0]
    if top in _FRAMEWORKS or top in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(module_name or ""), "__file__", None)
    return not (file and file.startswith(_INSTALLED))


def _name(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _is_a(value: Any, module: str, name: str) -> bool:
    """For the classes of optional packages, which are not imported for this."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _connection(value: Any) -> list[Any] | None:
    """Where a connection leads. Its state differs in each process, and must not count."""
    if _is_a(value, "sqlalchemy", "Engine"):
        url = value.url.difference_update_query(("password", "sslpassword"))
        return [url.render_as_string(hide_password=True)]
    if isinstance(value, sqlite3.Connection):
        with suppress(sqlite3.Error), closing(value.cursor()) as cursor:  # it may be closed
            cursor.row_factory = None
            return [cursor.execute("PRAGMA database_list").fetchall()[0]]
    if _is_a(value, "forethought.tools.builtin.mcp.server", "Server"):
        entry = value._entry
        # A server's script is its tools' code. Its other files are data, which a run may change.
        scripts = [name for name in getattr(entry, "args", ()) if name.endswith(_SCRIPTS)]
        code = [_of_file(Path(entry.cwd or "", name)) for name in scripts]
        return [value.name, entry, value._timeout, code]
    return None


class _Walk:
    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, str]] = {}
        self._depth = 0

    def of(self, value: Any) -> str:
        if isinstance(value, _VALUES):
            return hex(value) if type(value) is int else repr(value)
        if id(value) not in self._seen and self._depth < _MAX_DEPTH:
            self._seen[id(value)] = value, "itself"  # kept, so that its id is not reused
            self._depth += 1
            self._seen[id(value)] = value, digest(*map(self.of, self._parts(value)))
            self._depth -= 1
        return self._seen.get(id(value), (None, "deep"))[1]

    def _parts(self, value: Any) -> list[Any]:
        if isinstance(value, Mapping):
            return sorted(self.of(key) + self.of(item) for key, item in list(value.items()))
        if isinstance(value, set | frozenset):
            return sorted(map(self.of, value))
        if isinstance(value, list | tuple | deque):
            return list(value)
        if isinstance(value, CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, partial):
            return [value.func, *map(_unless_log, value.args), value.keywords]
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, ModuleType):
            return [value.__name__]
        return self._object(value)

    def _function(self, function: FunctionType) -> list[Any]:
        module, codes = function.__globals__.get("__name__", ""), list(_codes(function.__code__))
        captured = {}
        for name, cell in zip(codes[0].co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                captured[name] = cell.cell_contents
        names = {name for code in codes for name in code.co_names}
        used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
        if module.partition(".")[0] in _FRAMEWORKS:
            return [function.__code__, captured]
        if not _is_users(module):  # an installed package: its models and prompts, not its insides
            used = {name: each for name, each in used.items() if isinstance(each, Runnable | str)}
            return [function.__code__, captured, used]
        used |= captured
        for holder in [each for each in used.values() if isinstance(each, ModuleType)]:
            if _is_users(holder.__name__):
                inner = names & vars(holder).keys()
                used |= {f"{holder.__name__}.{name}": vars(holder)[name] for name in inner}
        steps = (step for code in codes for step in dis.get_instructions(code))
        counters = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
        own_steps = dis.get_instructions(codes[0])
        counters |= {step.argval for step in own_steps if step.opname == "STORE_DEREF"}
        kept = {name: _unless_log(each) for name, each in used.items() if name not in counters}
        return [function.__code__, function.__defaults__, function.__kwdefaults__, kept]

    def _class(self, kind: type) -> list[Any]:
        parts: list[Any] = [kind.__qualname__]
        for base in (base for base in kind.__mro__ if _is_users(base.__module__)):
            members = vars(base).items()
            public = {k: v for k, v in members if k == "__call__" or not k.startswith("__")}
            parts.append({k: _unless_log(getattr(v, "__func__", v)) for k, v in public.items()})
        if len(parts) > 1 and issubclass(kind, BaseModel):
            with suppress(Exception):  # not every model has a schema
                parts.append(kind.model_json_schema())
        return parts

    def _object(self, value: Any) -> list[Any]:
        kind = type(value)
        if isinstance(value, CompiledStateGraph):
            wiring = value.builder
            edges = wiring.edges, wiring.waiting_edges, wiring.branches
            pauses = value.interrupt_before_nodes, value.interrupt_after_nodes
            config = {key: each for key, each in (value.config or {}).items() if key != "callbacks"}
            nodes = {name: node.runnable for name, node in wiring.nodes.items()}
            return [nodes, edges, pauses, config]
        if isinstance(value, ModelSource):
            with suppress(ModelAccessError):  # a role that is never used may have no key
                model = value.open()
                return [model.name, model.chat, model.options]
            return [value.name]
        if isinstance(value, DocumentIndex):
            return [(file.key, _of_file(Path(file.path))) for file in document_files(value.root)]
        if isinstance(value, Ranker):  # its indexes are built at first use
            return [value._embeddings]
        if isinstance(value, BaseCheckpointSaver | BaseStore):
            return [kind.__qualname__]
        if kind.__name__ == "_lru_cache_wrapper":
            return [value.__wrapped__]
        if place := _connection(value):
            return place
        fields = _fields(value)
        if isinstance(value, BaseChatModel):
            url = str(getattr(getattr(value, "root_client", None), "base_url", "")) or None
            fields = {name: each for name, each in fields.items() if not _NO_EFFECT.search(name)}
            if file := local_file(url):
                return [kind, {**fields, "openai_api_base": file}, file.stat().st_size]
            return [kind, fields, url]
        if isinstance(value, BaseTool):
            with suppress(Exception):  # a tool with no schema fails when it is used
                fields["args_schema"] = convert_to_openai_tool(value)
        return [kind, fields]


def _fields(value: Any) -> dict[str, Any]:
    """What an object was made with. Of a client, a lock or the like, only an address counts."""
    kind = type(value)
    users = _is_users(kind.__module__)
    if isinstance(value, BaseModel):
        fields = {**dict(value), **((users and value.__pydantic_private__) or {})}
    elif dataclasses.is_dataclass(value):
        fields = {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    elif users or kind.__module__.startswith(_FRAMEWORKS) or kind.__name__ == "SimpleNamespace":
        fields = dict(getattr(value, "__dict__", {}))
    else:
        return {"base_url": str(vars(value).get("_base_url"))} if hasattr(value, "__dict__") else {}
    return {
        name: _unless_log(each) if users else each
        for name, each in fields.items()
        if name != "_repr" and not isinstance(getattr(kind, name, None), cached_property)
    }


def _unless_log(value: Any) -> Any:
    """What a tool notes while it runs must not make it another tool."""
    if isinstance(value, list | dict | set | deque) and not value:
        _began_empty[id(value)] = value
    return None if id(value) in _began_empty else value
