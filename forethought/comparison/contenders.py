"""The graphs that a comparison measures."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import Runnable

from forethought.comparison.identity import digest, fingerprint
from forethought.errors import ConfigurationError
from forethought.graphs import pattern_named
from forethought.graphs.patterns import PATTERNS
from forethought.limits import Limits
from forethought.models.catalog import ModelLike
from forethought.tools.toolbox import Toolbox, ToolLike

DEFAULT_PATTERNS = ("react", "rewoo", "plan_execute", "hybrid")


@dataclass(frozen=True)
class Contender:
    name: str
    graph: Runnable[Any, Any]
    identity: str
    max_model_calls: int | None = None


def pattern_names(given: str | Iterable[str]) -> list[str]:
    written = given.split(",") if isinstance(given, str) else list(given)
    if not all(isinstance(name, str) for name in written):
        raise ConfigurationError('patterns takes names. Give your own as graphs={"name": graph}.')
    return list(dict.fromkeys(pattern_named(name) for name in written if name.strip()))


def named_contenders(
    names: Sequence[str], model: ModelLike, tools: Iterable[ToolLike], options: Mapping[str, Any]
) -> list[Contender]:
    for name in ("approve_plan", "approve_tools", "checkpointer"):
        if options.get(name):
            raise ConfigurationError(f"A comparison runs unattended, so it takes no {name}.")
    sources = Toolbox(tools).sources
    graphs = {name: PATTERNS[name](model, sources, **options) for name in names}
    return [Contender(name, graph, fingerprint(graph)) for name, graph in graphs.items()]


def own_contenders(
    graphs: Mapping[str, Runnable[Any, Any]], taken: Sequence[str], limits: Limits | None
) -> list[Contender]:
    if not isinstance(graphs, Mapping):
        raise ConfigurationError('graphs maps names to compiled graphs: {"mine": graph}.')
    if not isinstance(limits, Limits | None):
        raise ConfigurationError(f"limits must be a Limits, not {limits!r}.")
    for name, graph in graphs.items():
        if not isinstance(name, str) or not name.strip() or name in taken:
            raise ConfigurationError(f"A graph needs a name that no pattern here has: {name!r}.")
        if not isinstance(graph, Runnable):
            raise ConfigurationError(f"graphs[{name!r}] must be a compiled graph, not {graph!r}.")
    most = (limits or Limits()).max_model_calls
    return [
        Contender(name, graph, digest(fingerprint(graph), most), most)
        for name, graph in graphs.items()
    ]
