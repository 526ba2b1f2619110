"""Identify a graph by its configuration and a hash of its source, the same in every process.

A library's function counts by its file. A user's function counts by its own source, and by the
values that it takes from outside.
"""

from __future__ import annotations

import ast
import dataclasses
import hashlib
import inspect
import json
import re
import sqlite3
import sys
import sysconfig
from collections import deque
from collections.abc import Mapping
from contextlib import closing, suppress
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache, cached_property, partial
from pathlib import Path, PurePath
from textwrap import dedent
from tokenize import TokenError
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

from forethought.errors import ConfigurationError, ModelAccessError
from forethought.library.plan_library import PlanLibrary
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


def fingerprint(graph: object) -> str:
    """Digest a graph's nodes, edges, code, models, tools, documents, prompts and options."""
    return digest(_library(), _Walk().of(graph))


def local_file(base_url: str | None) -> Path | None:
    """The model file that Forethought's own server has at this address, if any."""
    server = sys.modules.get("forethought.local.server")  # its import is slow, and optional
    return server.file_at(base_url) if server and base_url else None


@cache
def _library() -> str:
    """Digest Forethought's source, but for scoring and the command line: they change no answer."""
    files = sorted(_PACKAGE.glob("*/**/*.py"))
    apart = (_PACKAGE / "cli", _PACKAGE / "comparison")
    return digest(*(_of_file(file) for file in files if not any(map(file.is_relative_to, apart))))


def _of_file(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


_of_library_file = cache(_of_file)


def _is_users(module_name: str | None) -> bool:
    top = (module_name or "").partition(".")[0]
    if top in _FRAMEWORKS or top in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(module_name or ""), "__file__", None)
    return not (file and file.startswith(_INSTALLED))


def _with_inner(code: CodeType) -> set[CodeType]:
    """A function's code, and that of every function inside it."""
    return {code}.union(*(_with_inner(c) for c in code.co_consts if isinstance(c, CodeType)))


@cache
def _source(code: CodeType) -> ast.AST | None:
    """Parse a function's source. None if that is missing, or was edited since it was imported."""
    with suppress(OSError, SyntaxError, TokenError):
        file = compile("".join(inspect.findsource(code)[0]), "", "exec", dont_inherit=True)
        if code.co_name != "<lambda>" and code in _with_inner(file):  # lambdas may share a line
            return ast.parse(dedent(inspect.getsource(code)))
    return None


def _reassigned(code: CodeType) -> set[str]:
    """The outer variables that a function's source assigns: counters, which are no settings."""
    try:
        nodes = list(ast.walk(ast.parse(dedent(inspect.getsource(code)))))
    except (OSError, SyntaxError, TokenError):
        return set()
    outer = {name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names}
    return outer & {n.id for n in nodes if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}


def _is_a(value: Any, module: str, name: str) -> bool:
    """`isinstance` for a class of an optional package, without importing the package."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _connection(value: Any) -> list[Any] | None:
    """Where a database or MCP connection leads, without its state. None for any other value."""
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
    """Digests a value and all that it holds, each object once."""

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
            source = _source(value)  # without one, only the loaded code shows a change
            return (
                [ast.dump(source)] if source else [value.co_code, value.co_consts, value.co_names]
            )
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
        """A function's source, its defaults, and the values that it takes from outside."""
        code, module = function.__code__, function.__globals__.get("__name__", "")
        defaults = [function.__defaults__, function.__kwdefaults__]
        captured = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not assigned yet
                captured[name] = cell.cell_contents
        names = {name for each in _with_inner(code) for name in each.co_names}
        used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
        if not _is_users(module):  # of its globals, only models and prompts count
            kinds = () if module.partition(".")[0] in _FRAMEWORKS else (Runnable, str)
            used = {name: each for name, each in used.items() if isinstance(each, kinds)}
            source = _of_library_file(Path(code.co_filename)) or code
            return [source, code.co_qualname, code.co_firstlineno, defaults, captured, used]
        used |= captured
        for imported in [each for each in used.values() if isinstance(each, ModuleType)]:
            if _is_users(imported.__name__):
                inner = names & vars(imported).keys()
                used |= {f"{imported.__name__}.{name}": vars(imported)[name] for name in inner}
        kept = {name: _unless_log(used[name]) for name in used.keys() - _reassigned(code)}
        return [code, defaults, kept]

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
        if isinstance(value, PlanLibrary):  # what it holds counts, and not how often that was used
            with suppress(ConfigurationError):  # only a run knows its namespace
                return [(e["wordings"], e["inputs"], e["plan"]) for e in value.entries()]
            return []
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
    """The value, or None for a log or a cache: what a tool notes does not make it another tool."""
    if isinstance(value, list | dict | set | deque) and not value:
        _began_empty[id(value)] = value
    return None if id(value) in _began_empty else value
