"""What the flags choose, and the graph that it makes."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import sys
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from langgraph.types import Checkpointer

from forethought.errors import ConfigurationError
from forethought.graphs import PATTERNS
from forethought.graphs.blueprint import Graph
from forethought.runtime.faults import describe
from forethought.tools import calculator, create_search_docs
from forethought.tools.toolbox import Toolbox

CHOICES_VERSION = 1


@dataclass(frozen=True)
class Choices:
    pattern: str = "react"
    model: str | None = None
    docs: str | None = None
    tools: list[str] = field(default_factory=list)
    tools_folder: str = "."
    approve: bool = False
    approve_tool: list[str] = field(default_factory=list)

    def changed_by(self, args: argparse.Namespace) -> Choices:
        flags = {each.name: getattr(args, each.name, None) for each in fields(self)}
        given = {name: value for name, value in flags.items() if value is not None}
        # A thread may be resumed from another folder.
        if "docs" in given:
            given["docs"] = str(Path(os.path.expanduser(given["docs"])).absolute())  # noqa: PTH111
        if "tools" in given:
            given["tools_folder"] = str(Path.cwd())
        return replace(self, **given)

    def to_json(self) -> str:
        return json.dumps({"version": CHOICES_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str) -> Choices:
        stored = json.loads(text)
        if stored.pop("version") > CHOICES_VERSION:
            raise ConfigurationError("This thread was stored by a newer Forethought. Upgrade.")
        return cls(**stored)

    def pattern_name(self) -> str:
        pattern = self.pattern.lower().replace("-", "_")
        if pattern not in PATTERNS:
            known = ", ".join(PATTERNS)
            raise ConfigurationError(f"Unknown pattern {self.pattern!r}. Choose from {known}.")
        return pattern

    def build(self, model: str, checkpointer: Checkpointer) -> Graph:
        pattern, toolbox = self.pattern_name(), self.toolbox()
        gated = set(self.approve_tool)
        # A plan of tool steps shows its calls. An agent's calls are in no plan.
        if self.approve and pattern not in ("rewoo", "plan_execute"):
            gated |= set(toolbox.specs) - toolbox.read_only
        return PATTERNS[pattern](
            model,
            toolbox.sources,
            approve_plan=self.approve,
            approve_tools=sorted(gated),
            checkpointer=checkpointer,
        )

    def toolbox(self) -> Toolbox:
        own = Toolbox([tool for name in self.tools for tool in _load(name, self.tools_folder)])
        built_in = [*([create_search_docs(self.docs)] if self.docs else []), calculator]
        return Toolbox([*own.sources, *(tool for tool in built_in if tool.name not in own.specs)])


def _load(name: str, folder: str) -> list[Any]:
    module_name, _, attribute = name.rpartition(":")
    if not module_name or not attribute:
        raise ConfigurationError(
            f"--tools takes module:name, such as my_tools:TOOLS, not {name!r}."
        )
    if module_name.endswith(".py"):
        file = Path(folder, module_name)
        folder, module_name = str(file.parent), file.stem
    sys.path.insert(0, folder)
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise ConfigurationError(f"Cannot import {module_name}: {describe(error)}") from error
    if not hasattr(module, attribute):
        raise ConfigurationError(f"The module {module_name} has no {attribute!r}.")
    found = getattr(module, attribute)
    return list(found) if isinstance(found, list | tuple) else [found]
