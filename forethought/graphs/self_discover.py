"""Self-Discover: compose a way to reason about the request, and follow it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Unpack

from forethought.engine.options import Options
from forethought.engine.routes import unless_stopped
from forethought.engine.setup import Setup
from forethought.errors import ConfigurationError
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.direct import wire_solver
from forethought.models.catalog import ModelLike
from forethought.nodes.reasoning.discovery import Discovery
from forethought.nodes.reasoning.prompts import REASONING_MODULES
from forethought.state import State
from forethought.tools.toolbox import ToolLike


def create_self_discover(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    modules: Sequence[str] = REASONING_MODULES,
    **options: Unpack[Options],
) -> Graph:
    """Build Self-Discover (Zhou et al., 2024), which takes four model calls.

    It selects reasoning modules, adapts them, composes a structure, and solves with that.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: Accepted as by every pattern, and ignored.
        modules: The ways to reason that it selects from, each a sentence.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_self_discover("local")
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    is_list = isinstance(modules, list | tuple) and modules
    if not (is_list and all(isinstance(each, str) and each.strip() for each in modules)):
        raise ConfigurationError("modules must be a list of ways to reason, each a sentence.")
    discovery = Discovery(tuple(modules))
    setup = Setup.of("self_discover", model, tools, options, roles=["discoverer", "solver"])
    graph = Blueprint(setup.without_tools(), State)
    graph.node("select", discovery.select, entry=True)
    graph.node("adapt", discovery.adapt)
    graph.node("compose", discovery.compose)
    graph.route("select", unless_stopped("adapt"), ["adapt", "solver"])
    graph.route("adapt", unless_stopped("compose"), ["compose", "solver"])
    graph.edge("compose", "solver")
    wire_solver(graph, discovery.solve)
    return graph.compile()
