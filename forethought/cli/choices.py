"""What the flags choose, and the tools and graph that it makes."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from langchain_core.tools import BaseTool
from langgraph.types import Checkpointer

import forethought
from forethought.cli.tuning import Tuning
from forethought.comparison.contenders import has_fallback
from forethought.errors import ConfigurationError
from forethought.graphs import pattern_named
from forethought.graphs.blueprint import Graph
from forethought.graphs.patterns import PATTERNS
from forethought.library.plan_library import PlanLibrary
from forethought.runtime.faults import describe
from forethought.tools.builtin import WITH_FLAGS
from forethought.tools.toolbox import Toolbox

_PASSWORD = re.compile(r":.*(?=@)|(?<=[?&])(?:ssl)?password=[^&]*", re.IGNORECASE)
_SQLITE_URL = re.compile(r"(sqlite(?:\+\w+)?:///)(?!file:|:memory:)([^?]+)(.*)")
CHOICES_VERSION = 2  # the first had no `tuning`


def _unset() -> dict[str, Any]:
    """The built-in tools' options when no flag is given, by the names that a thread stores."""
    options: dict[str, Any] = {}
    for each in WITH_FLAGS:
        options[each.flag] = None if each.metavar else False
        options |= {f"write_{each.flag}": False} if each.writes else {}
    return options


@dataclass(frozen=True)
class Choices:
    """The tools, pattern, model and options that the flags choose. A thread stores them."""

    builtin: dict[str, Any] = field(default_factory=_unset)
    """The values of the built-in tools' flags, such as `{"docs": "notes"}`."""
    mcp: str | None = None
    mcp_folder: str = "."
    tools: list[str] = field(default_factory=list)
    tools_folder: str = "."
    pattern: str = "react"
    model: str | None = None
    approve: bool = False
    approve_tool: list[str] = field(default_factory=list)
    tuning: Tuning = field(default_factory=Tuning)
    library: str | None = None

    def to_json(self) -> str:
        """The options as a flat object, with no password: it goes into checkpoints and traces."""
        own = asdict(self)
        builtin = {name: _without_password(value) for name, value in own.pop("builtin").items()}
        return json.dumps({"version": CHOICES_VERSION, **builtin, **own})

    @classmethod
    def from_json(cls, text: str) -> Choices:
        stored = json.loads(text)
        if stored.pop("version") > CHOICES_VERSION:
            raise ConfigurationError("This thread was stored by a newer Forethought. Upgrade.")
        stored["tuning"] = Tuning(**stored.get("tuning", {}))
        own = {each.name: stored.pop(each.name) for each in fields(cls) if each.name in stored}
        return cls(builtin=stored, **own)

    @cached_property
    def plan_library(self) -> PlanLibrary | None:
        return PlanLibrary(self.library) if self.library else None

    def build(self, model: str, toolbox: Toolbox, checkpointer: Checkpointer, **more: Any) -> Graph:
        pattern = pattern_named(self.pattern)
        gated = set(self.approve_tool)
        # A plan of tool steps shows its calls. An agent's calls are in no plan.
        if self.approve and pattern not in ("rewoo", "plan_execute"):
            gated |= set(toolbox.specs) - toolbox.read_only
        options = self.tuning.options() | {"plan_library": self.plan_library} | more
        if has_fallback(pattern):  # a thread keeps it through a turn with another pattern
            options["fallback"] = self.tuning.fallback
        return PATTERNS[pattern](
            model,
            toolbox.sources,
            approve_plan=self.approve,
            approve_tools=sorted(gated),
            checkpointer=checkpointer,
            **options,
        )

    def changed_by(self, args: argparse.Namespace, folder: Path | None = None) -> Self:
        """Apply the flags given. Paths become absolute: a thread may be resumed from elsewhere."""
        folder = folder or Path.cwd()
        flags = {name: value for name, value in vars(args).items() if value is not None}
        for name in ("mcp", "library", *(each.flag for each in WITH_FLAGS if each.metavar)):
            if flags.get(name):
                flags[name] = _from_folder(folder, flags[name])
        for place in (each.flag for each in WITH_FLAGS if each.writes):
            # Permission to write in one place does not pass to another.
            if place in flags and _without_password(flags[place]) != self.builtin.get(place):
                flags.setdefault(f"write_{place}", False)
        flags |= {f"{name}_folder": str(folder) for name in ("tools", "mcp") if name in flags}
        flags["builtin"] = self.builtin | {name: flags[name] for name in _unset() if name in flags}
        flags["tuning"] = self.tuning.changed_by(args)
        return replace(self, **{f.name: flags[f.name] for f in fields(self) if f.name in flags})

    def own_tools(self) -> Toolbox:
        return Toolbox(
            [tool for name in self.tools for tool in _load_tools(name, self.tools_folder)]
        )

    def toolbox(self) -> Toolbox:
        """Make the tools. One of the user's own replaces a built-in one of its name."""
        own = self.own_tools()
        tools = [*own.sources, *(tool for tool in self._built_in() if tool.name not in own.specs)]
        if self.mcp and not Path(self.mcp_folder).is_dir():
            raise ConfigurationError(
                f"The thread's MCP servers ran in {self.mcp_folder}, which is gone. "
                "Give --mcp again to run them in this folder."
            )
        if self.mcp:
            names = [tool.name for tool in tools]
            tools += forethought.load_mcp_tools(self.mcp, reserved_names=names, cwd=self.mcp_folder)
        return Toolbox(tools)

    def _built_in(self) -> Iterator[BaseTool]:
        for each in WITH_FLAGS:
            value, writes = self.builtin.get(each.flag), self.builtin.get(f"write_{each.flag}")
            if writes and not value:
                raise ConfigurationError(f"--write-{each.flag} needs --{each.flag} {each.metavar}.")
            options = {"allow_writes": bool(writes)} if each.writes else {}
            for name in each.names.split() if value else ():
                made = each.load(name)(*([value] if each.metavar else []), **options)
                yield from made if isinstance(made, list) else [made]
                options = {}  # only the first factory makes tools that write
        yield forethought.calculator


def _without_password(value: Any) -> Any:
    """A URL with its password taken out. Any other value is left as it is."""
    scheme, mark, rest = str(value).partition("://")
    return scheme + mark + _PASSWORD.sub("", rest) if mark and "sqlite" not in scheme else value


def _from_folder(folder: Path, place: str) -> str:
    if url := _SQLITE_URL.fullmatch(place):
        return url[1] + _from_folder(folder, url[2]) + url[3]
    return place if "://" in place else str(folder / os.path.expanduser(place))  # noqa: PTH111


def _load_tools(name: str, folder: str) -> list[Any]:
    found = load(name, folder, "--tools", "my_tools:TOOLS")
    return list(found) if isinstance(found, list | tuple) else [found]


def load(name: str, folder: str, flag: str, example: str) -> Any:
    """Import what a flag names as `module:name` or `file.py:name`."""
    module_name, _, attribute = name.rpartition(":")
    if not module_name or not attribute:
        raise ConfigurationError(f"{flag} takes module:name, such as {example}, not {name!r}.")
    file = Path(folder, module_name) if module_name.endswith(".py") else None
    sys.path.insert(0, str(file.parent) if file else folder)
    try:
        module = _import_file(file) if file else importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise ConfigurationError(f"Cannot import {module_name}: {describe(error)}") from error
    if not hasattr(module, attribute):
        raise ConfigurationError(f"The module {module_name} has no {attribute!r}.")
    return getattr(module, attribute)


def _import_file(file: Path) -> ModuleType:
    """Import a file, under another name if the standard library or another file has its own."""
    real, name = file.resolve(strict=True), file.stem
    while name in sys.modules:
        if Path(getattr(sys.modules[name], "__file__", None) or "").resolve() == real:
            return sys.modules[name]
        name += "_"
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
