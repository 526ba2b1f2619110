"""The tools that the flags switch on."""

from __future__ import annotations

import argparse
import importlib.util
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from langchain_core.tools import BaseTool

import forethought
from forethought.errors import ConfigurationError
from forethought.runtime.faults import describe
from forethought.tools.toolbox import Toolbox

_PASSWORD = re.compile(r":.*(?=@)|(?<=[?&])(?:ssl)?password=[^&]*", re.IGNORECASE)
_SQLITE_URL = re.compile(r"(sqlite(?:\+\w+)?:///)(?!file:|:memory:)([^?]+)(.*)")


@dataclass(frozen=True)
class ToolChoices:
    docs: str | None = None
    database: str | None = None
    write_database: bool = False
    files: str | None = None
    write_files: bool = False
    web: bool = False
    weather: bool = False
    mcp: str | None = None
    mcp_folder: str = "."
    tools: list[str] = field(default_factory=list)
    tools_folder: str = "."

    def changed_by(self, args: argparse.Namespace, folder: Path | None = None) -> Self:
        """Paths are taken from `folder` and kept whole: a thread may be resumed from another."""
        folder = folder or Path.cwd()
        flags = {each.name: getattr(args, each.name, None) for each in fields(self)}
        given = {name: value for name, value in flags.items() if value is not None}
        for name in ("docs", "files", "mcp", "database"):
            if given.get(name):
                given[name] = _from_folder(folder, given[name])
        for place in ("files", "database"):  # leave to write in one place is none for another
            if without_password(given.get(place, getattr(self, place))) != getattr(self, place):
                given.setdefault(f"write_{place}", False)
        given |= {f"{name}_folder": str(folder) for name in ("tools", "mcp") if name in given}
        return replace(self, **given)

    def toolbox(self) -> Toolbox:
        """A tool of the user's own takes the place of a built-in one of its name."""
        own = Toolbox([tool for name in self.tools for tool in _load(name, self.tools_folder)])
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
        if self.write_database and not self.database:
            raise ConfigurationError("--write-database needs --database URL.")
        if self.write_files and not self.files:
            raise ConfigurationError("--write-files needs --files DIR.")
        if self.docs:
            yield forethought.create_search_docs(self.docs)
        if self.database:
            writes = self.write_database
            yield from forethought.create_database_tools(self.database, allow_writes=writes)
        if self.files:
            yield from forethought.create_file_tools(self.files, allow_writes=self.write_files)
        if self.web:
            yield from (forethought.create_web_search(), forethought.create_read_page())
        if self.weather:
            yield forethought.create_weather()
        yield forethought.calculator


def without_password(database: str | None) -> str | None:
    scheme, mark, rest = (database or "").partition("://")
    return scheme + mark + _PASSWORD.sub("", rest) if mark and "sqlite" not in scheme else database


def _from_folder(folder: Path, place: str) -> str:
    if url := _SQLITE_URL.fullmatch(place):
        return url[1] + _from_folder(folder, url[2]) + url[3]
    return place if "://" in place else str(folder / os.path.expanduser(place))  # noqa: PTH111


def _load(name: str, folder: str) -> list[Any]:
    module_name, _, attribute = name.rpartition(":")
    if not module_name or not attribute:
        raise ConfigurationError(
            f"--tools takes module:name, such as my_tools:TOOLS, not {name!r}."
        )
    file = Path(folder, module_name) if module_name.endswith(".py") else None
    sys.path.insert(0, str(file.parent) if file else folder)
    try:
        module = _import_file(file) if file else importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise ConfigurationError(f"Cannot import {module_name}: {describe(error)}") from error
    if not hasattr(module, attribute):
        raise ConfigurationError(f"The module {module_name} has no {attribute!r}.")
    found = getattr(module, attribute)
    return list(found) if isinstance(found, list | tuple) else [found]


def _import_file(file: Path) -> ModuleType:
    """Its name may be taken, by the standard library's calendar or by another tools.py."""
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
