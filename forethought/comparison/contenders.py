"""The graphs that a comparison measures."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool

from forethought.comparison.identity import digest, fingerprint
from forethought.errors import ConfigurationError
from forethought.graphs import pattern_named
from forethought.graphs.patterns import PATTERNS
from forethought.limits import Limits
from forethought.models.catalog import ModelLike

DEFAULT_PATTERNS = ("react", "rewoo", "plan_execute", "hybrid")


GraphFactory = Callable[[list[BaseTool]], Runnable[Any, Any]]
"""Builds a graph on the tools that it is given."""


@dataclass(frozen=True)
class Contender:
    name: str
    graph_with: GraphFactory
    """The graph, given the tools of a run's own environment."""
    identity: str
    max_model_calls: int | None = None


def pattern_names(given: str | Iterable[str]) -> list[str]:
    written = given.split(",") if isinstance(given, str) else list(given)
    if not all(isinstance(name, str) for name in written):
        raise ConfigurationError('patterns takes names. Give your own as graphs={"name": graph}.')
    return list(dict.fromkeys(pattern_named(name) for name in written if name.strip()))


def has_fallback(pattern: str) -> bool:
    return "fallback" in inspect.signature(PATTERNS[pattern]).parameters


def require_fallback(names: Sequence[str]) -> None:
    """Refuse a `fallback` that none of these patterns would use."""
    if not any(map(has_fallback, names)):
        raise ConfigurationError(
            f"fallback is only for {', '.join(filter(has_fallback, PATTERNS))}. Choose one of them."
        )


def named_contenders(
    names: Sequence[str],
    model: ModelLike,
    tools: list[BaseTool],
    options: Mapping[str, Any],
    fallback: str | None,
) -> list[Contender]:
    for name in ("approve_plan", "approve_tools", "checkpointer"):
        if options.get(name):
            raise ConfigurationError(f"A comparison runs unattended, so it takes no {name}.")

    def contender(name: str) -> Contender:
        own = {"fallback": fallback} if fallback and has_fallback(name) else {}
        build = partial(PATTERNS[name], model, **options, **own)
        graph = build(tools)
        return Contender(
            name, lambda more: build([*tools, *more]) if more else graph, fingerprint(graph)
        )

    return [contender(name) for name in names]


def own_contenders(
    graphs: Mapping[str, Runnable[Any, Any] | GraphFactory],
    taken: Sequence[str],
    tools: list[BaseTool],
    limits: Limits | None,
) -> list[Contender]:
    if not isinstance(graphs, Mapping):
        raise ConfigurationError('graphs maps names to compiled graphs: {"mine": graph}.')
    if not isinstance(limits, Limits | None):
        raise ConfigurationError(f"limits must be a Limits, not {limits!r}.")
    most = (limits or Limits()).max_model_calls

    def contender(name: str, given: Runnable[Any, Any] | GraphFactory) -> Contender:
        if not isinstance(name, str) or not name.strip() or name in taken:
            raise ConfigurationError(f"A graph needs a name that no pattern here has: {name!r}.")
        if isinstance(given, Runnable):
            return Contender(name, lambda _: given, digest(fingerprint(given), most), most)
        _require(callable(given), name, given)

        def graph_with(more: list[BaseTool]) -> Runnable[Any, Any]:
            graph = given([*tools, *more])
            _require(isinstance(graph, Runnable), name, graph)
            return graph

        return Contender(name, graph_with, digest(fingerprint([given, tools]), most), most)

    return [contender(name, given) for name, given in graphs.items()]


def _require(is_usable: bool, name: str, found: object) -> None:
    if not is_usable:
        raise ConfigurationError(
            f"graphs[{name!r}] must be a compiled graph, or a function that makes one of a list "
            f"of tools, not {found!r}."
        )
