"""A world: data, tools over it, and requests that are scored by their answer and end state."""

import copy
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from langchain_core.tools import ToolException

from forethought import tool_options

NOW = datetime(2026, 3, 10, 9)  # a Tuesday
Data = dict[str, Any]
reads = tool_options(read_only=True)


@dataclass(frozen=True)
class Request:
    question: str
    says: str = ""
    """A pattern that a right answer holds."""
    changes: Sequence[tuple[Any, ...]] = ()
    """The gold calls, each a tool's name and then its arguments."""


@dataclass(frozen=True)
class World:
    name: str
    data: Data
    tools: Callable[[Data], list[Any]]
    requests: Sequence[Request]


class Visit:
    """A fresh copy of a world for one request. Calling it checks the answer and the end state."""

    def __init__(self, world: World, request: Request) -> None:
        self._start, self._says = world.data, request.says
        self._data, self._gold = copy.deepcopy(world.data), copy.deepcopy(world.data)
        self.tools = world.tools(self._data)
        by_name = {tool.__name__: tool for tool in world.tools(self._gold)}
        for name, *args in request.changes:
            by_name[name](*args)

    def __call__(self, answer: str) -> bool:
        said = re.search(self._says, re.sub(r"(?<=\d),(?=\d{3})", "", answer), re.I | re.S)
        return bool(said) and self._data == self._gold

    def wrong_change(self) -> bool:
        """A part of the right changes counts as wrong too."""
        return self._data not in (self._start, self._gold)


def rows(fields: str, *values: tuple[Any, ...]) -> list[Any]:
    return [dict(zip(fields.split(), row, strict=True)) for row in values]


def one(table: list[Any], field: str, value: Any) -> Any:
    for row in table:
        if str(row[field]).casefold() == str(value).casefold():
            return row
    raise ToolException(f"Nothing has the {field} {value!r}.")
