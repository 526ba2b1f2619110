"""What reading and checking need to know about a tool."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

Schema = dict[str, Any]
Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Fault:
    """Something wrong with the argument at `path`."""

    path: Path
    message: str


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """JSON Schema, without injected arguments."""
    returns: dict[str, Any] | None
    read_only: bool
    faults: Callable[[dict[str, Any]], list[Fault]]
    binds: Mapping[str, str] = field(default_factory=dict)
    """From each parameter that is a query to the one that holds its values."""
    fit: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Gives arguments that were made from results the types of their parameters."""
    arithmetic: bool = False
    """Its text arguments are arithmetic, in which a result is one operand."""
    passages: bool = False
    """It finds or reads text, and what it gives must be read to find a fact."""

    @property
    def properties(self) -> dict[str, Any]:
        return dict(self.parameters.get("properties") or {})

    @property
    def main_parameter(self) -> str | None:
        """The one parameter that a bare input can mean."""
        names = self.parameters.get("required") or list(self.properties)
        return str(names[0]) if len(names) == 1 else None


Specs = Mapping[str, ToolSpec]


def known_name(written: str, names: Iterable[str]) -> str:
    """The tool that `written` spells in another case or with decoration, else `written`."""
    names = list(names)
    if written in names:
        return written
    bare = _fold(written.strip(" \t`'\"*[]“”.。").removeprefix("functions.").removesuffix("()"))
    matches = [name for name in names if _fold(name) == bare]
    return matches[0] if len(matches) == 1 else written


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.casefold())


def unknown_tool(name: str, names: Iterable[str]) -> str:
    listed = ", ".join(names)
    offer = f"The tools are: {listed}." if listed else "There are no tools."
    return f"Unknown tool {name[:100]!r}. {offer}"
